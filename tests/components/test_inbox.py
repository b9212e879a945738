import random

import pytest
from streamlit.runtime.scriptrunner import StopException

from neatviz.ui.components.edits import Select
from neatviz.ui.components.inbox import Inbox


def message(session, numbers, client="first load"):
    groups = [{"number": n, "edits": [{"kind": "select", "names": [str(n)]}]} for n in numbers]
    return {"session": session, "client": client, "groups": groups}


def test_resent_and_interrupted_groups_arrive_once_and_in_order():
    chance, inbox, seen = random.Random(0), Inbox(), []

    def handle(group):
        if chance.random() < 0.3:
            raise StopException
        seen.extend(group)

    interruptions = 0
    while inbox.acknowledged < 100:
        first = max(1, inbox.acknowledged - chance.randrange(4))
        try:
            inbox.deliver(message(inbox.session, range(first, min(first + 8, 101))), handle)
        except StopException:
            interruptions += 1
    assert interruptions
    assert seen == [Select((str(n),)) for n in range(1, 101)]


def test_numbers_count_only_within_one_page_load_and_one_session():
    inbox, seen = Inbox(), []
    inbox.deliver(message(inbox.session, [1, 2]), seen.extend)
    inbox.deliver(message("before the restart", [3]), seen.extend)
    inbox.deliver(message(inbox.session, [1], client="reloaded"), seen.extend)
    assert [edit.names[0] for edit in seen] == ["1", "2", "1"]


def test_a_group_whose_handler_fails_is_not_retried():
    inbox = Inbox()
    with pytest.raises(ZeroDivisionError):
        inbox.deliver(message(inbox.session, [1]), lambda _: 1 / 0)
    assert inbox.acknowledged == 1

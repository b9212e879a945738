"""A lesson's pictures as files, so that slides can be made again."""

import re
from collections.abc import Iterator
from pathlib import Path

from neatviz.base.errors import InputError, NeatvizError
from neatviz.base.files import write_file
from neatviz.render.canvas.captions import Caption, captioned
from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.sketch import WIDTH
from neatviz.render.export import picture_bytes
from neatviz.render.options import choose
from neatviz.render.views import PICTURE_FORMATS
from neatviz.teaching.document import COMPARING_PICTURES, Exhibit, shown_value
from neatviz.teaching.host_code import Listing
from neatviz.teaching.pictures.exhibits import Playing, Previews, draw
from neatviz.teaching.planning import Position
from neatviz.teaching.reading import Lesson


def save_pictures(
    lesson: Lesson, position: Position, folder: Path, format: str, theme: str
) -> tuple[list[Path], list[str]]:
    """Gives the files that it wrote, and why any picture was left out."""
    format, theme = choose("format", format, PICTURE_FORMATS), choose("theme", theme, THEMES)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The folder '{folder}' cannot be made: {error.strerror}.", "Check the path."
        ) from None
    written, left_out = [], []
    for exhibit in lesson.file.pictures:
        variants, comparing = lesson.variants_of(exhibit), exhibit.show in COMPARING_PICTURES
        for variant in variants[:1] if comparing else variants:
            stem = exhibit.slug if comparing else f"{exhibit.slug}-{variant}"
            try:
                shown = draw(lesson, exhibit, position, variant, theme)
            except NeatvizError as error:
                left_out.append(f"'{stem}' is left out. {error.message}")
                continue
            if isinstance(shown, Playing):  # a slide cannot move
                shown = shown.route
            if isinstance(shown, Previews):
                files = dict(_preview_files(shown, stem))
            elif isinstance(shown, Listing):
                files = {f"{stem}.c": shown.program.encode(), shown.kernel_file: shown.kernel.encode()}
            else:
                subtitle = lesson.file.title if comparing else lesson.file.variants[variant].label
                caption = Caption(
                    shown.title, subtitle, (), [shown.caption, _settings(lesson, exhibit, position)]
                )
                files = {
                    f"{stem}.{format}": picture_bytes(
                        captioned(shown.drawing, caption, THEMES[theme], WIDTH), format
                    )
                }
            for name, data in files.items():
                write_file(folder / name, data)
                written.append(folder / name)
    return list(dict.fromkeys(written)), left_out  # two variants may share a kernel


def _settings(lesson: Lesson, exhibit: Exhibit, position: Position) -> str:
    """The controls' values, without those that the picture's own `set` overrides."""
    values = ((lesson.file.controls[name], value) for name, value in position.values)
    return " ".join(
        f"{control.label}: {shown_value(value)}."
        for control, value in values
        if not exhibit.overrides(control)
    )


def _preview_files(previews: Previews, stem: str) -> Iterator[tuple[str, bytes]]:
    """These are pixels, so they keep their own format."""
    for title, shown in previews.by_stage.items():
        if shown.picture:
            stage = re.sub(r"\W+", "_", title.rpartition(":")[0])[:60]
            yield f"{stem}-{stage}.{shown.picture.mime.removeprefix('image/')}", shown.picture.data

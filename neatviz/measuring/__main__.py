from neatviz.measuring.process import answer_one_call

answer_one_call()

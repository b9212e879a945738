from neatviz.ui.workers.process import serve

serve()

from neatviz.ui.jobs.process import serve

serve()

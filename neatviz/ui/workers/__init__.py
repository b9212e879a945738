"""Worker processes and the work that the page gives them. None of it imports Streamlit, so they start quickly."""

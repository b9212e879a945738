"""Worker processes and the page's jobs for them. None of it imports Streamlit, so they start quickly."""

"""Long work, in worker processes. Only `waiting` imports Streamlit, so that workers start quickly."""

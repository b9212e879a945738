"""What the page does with a graph, as plain Python. Nothing here imports Streamlit."""

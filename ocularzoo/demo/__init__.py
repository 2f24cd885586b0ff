"""The Gradio app. `serving` imports Gradio, after it has switched off what would leak."""

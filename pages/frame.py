def install(app):
    from dash import html
    app.layout = html.Div()

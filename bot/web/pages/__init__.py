"""One module for each page, or family of pages. bot/web/routes.py lists them."""

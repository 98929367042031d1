web: FOOTNOTE_HOST=0.0.0.0 footnote serve

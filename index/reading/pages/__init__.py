"""PDFs and scans, which hold only placed text: its structure is worked out from the layout."""

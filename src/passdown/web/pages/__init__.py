"""What each page shows. A function's name is its template's."""

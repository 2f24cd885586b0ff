"""`analyze`: from fundus photographs to masks, biomarkers and a report."""

"""Other tools' formats: importers, exports, reports and rendered files."""

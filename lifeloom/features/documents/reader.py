"""Reads text, Markdown and PDF files."""

from dataclasses import replace

from lifeloom.core.app import App
from lifeloom.services.events.models import Upload
from lifeloom.services.intake import pdfs
from lifeloom.services.intake.reader import Store, in_memory
from lifeloom.services.intake.text import inspect_text, read_text, storing, text_type


def _read_pdf(app: App, upload: Upload, data: bytes) -> Store:
    return storing(upload, pdfs.text_of(app, data, upload.password))


_TEXT = in_memory(lambda filename, data: text_type(filename) is not None, inspect_text, read_text)
_PDF = in_memory(lambda filename, data: pdfs.is_pdf(data), pdfs.inspect_pdf, _read_pdf)
TEXT_READER = replace(_TEXT, is_last_resort=True)
PDF_READER = replace(_PDF, is_last_resort=True)

"""Resources that each declare one part of an application."""

"""Having a person approve whatever an agent does to the memory itself."""

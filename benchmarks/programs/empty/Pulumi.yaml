name: bench
runtime: python

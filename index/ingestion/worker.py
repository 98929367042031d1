import runpy

runpy.run_module("index.ingestion.parsing.worker", run_name="__main__")

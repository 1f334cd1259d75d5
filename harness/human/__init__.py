"""Human judgement: run -> `exporting` -> sheets -> `importing` -> `store` -> `statistics` -> `reporting`.

`judgements` and `criteria` hold the records that those share. `editing` and `carrying` change the store as an
import does, and `results` is all that the report imports.
"""

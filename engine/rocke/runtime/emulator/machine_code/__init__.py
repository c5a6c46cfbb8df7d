"""The front end for linked code objects: it disassembles them, and lifts each instruction to statements."""

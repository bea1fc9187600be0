"""`requests`: write the batch files of a design.

    corpus -> documents -> contents ------> stream -------> batchfiles/write/
              which ones   whole, chunked   messages and    lines, files
              are sent     or packed        their tokens    and index

`design` puts these together for one design, with its `settings`, and `folder` writes the folder.
"""

"""Print the share of a count's processor time that more cores would not shorten. Linux only.

python benchmarks/serial_share.py CORPUS

That is the time of the process that hands out the parts, and of hashing the largest file, which
one worker does alone. Start-up is left out: each process's imports, and its loading of the engines.
"""

import resource
import subprocess
import sys
import time

from llmplan import count_tokens
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus
from llmplan.counting.pool import workers_worth_starting
from llmplan.files import sha256_file

WORKER_START_UP = """
import llmplan.counting.worker
from llmplan.tokenizers import fast, openai
fast.fast_vocabulary(openai.source("o200k_base"))
"""


def seconds_of_children() -> float:
    """Return the processor time of all the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    """Count the corpus on the command line, and print where the processor time went."""
    [path] = sys.argv[1:]
    corpus = Corpus(CorpusOptions(corpus=[path]))
    workers = workers_worth_starting(corpus, jobs=None)
    if not workers:
        print("is counted in one process")
        return
    count_tokens(texts=["This loads the catalogue, which is part of start-up."])
    subprocess.run([sys.executable, "-c", WORKER_START_UP], check=True)
    start_up = seconds_of_children()

    start = time.process_time()
    sha256_file(max(corpus.files, key=lambda file: file.stat().st_size))
    hashing = time.process_time() - start

    start = time.process_time()
    count_tokens(path, recount=True)
    handing_out = time.process_time() - start
    in_workers = seconds_of_children() - start_up - workers * start_up
    share = (handing_out + hashing) / (handing_out + in_workers)
    print(
        f"{share:.1%}: {handing_out:.2f} s handing out, and {hashing:.2f} s hashing of "
        f"{in_workers:.2f} s in {workers} workers, each of which starts in {start_up:.2f} s"
    )


if __name__ == "__main__":
    main()

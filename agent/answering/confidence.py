from index.search.results import Results


def is_answer(results: Results) -> bool:
    return True

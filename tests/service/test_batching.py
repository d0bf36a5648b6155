import asyncio
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from clinsts.service.batching import Batcher


def run_together(requests, size=8, cancel=None):
    """Each request's reciprocals or error, and the batches that were run."""
    batches = []

    def reciprocals(numbers):
        batches.append(list(numbers))
        return [1 / number for number in numbers]

    async def run(thread):
        batcher = Batcher(reciprocals, size, thread)
        tasks = [asyncio.create_task(batcher.run(request)) for request in requests]
        await asyncio.sleep(0)
        if cancel is not None:
            tasks[cancel].cancel()
        return await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), 30)

    with ThreadPoolExecutor(1) as thread:
        return asyncio.run(run(thread)), batches


def test_waiting_requests_share_a_batch():
    assert run_together([[1], [2, 4], [5]]) == ([[1], [0.5, 0.25], [0.2]], [[1, 2, 4, 5]])


def test_a_long_request_takes_turns_with_a_later_one():
    _, batches = run_together([[1] * 200, [2]])
    assert batches[0] == [1, 1, 2]


def test_a_request_that_is_given_up_leaves_the_others_whole_and_costs_no_more():
    (_, other), batches = run_together([[1] * 200, [2] * 6], cancel=0)
    assert other == [0.5] * 6
    assert sum(batch.count(1) for batch in batches) <= 2


@given(st.lists(st.lists(st.integers(0, 30), max_size=12), max_size=12), st.integers(1, 16))
def test_each_request_gets_its_own_results_and_only_a_bad_one_fails(requests, size):
    results, batches = run_together(requests, size)
    for request, result in zip(requests, results, strict=True):
        assert isinstance(result, ZeroDivisionError) if 0 in request else result == [1 / n for n in request]
    assert all(0 < len(batch) <= size for batch in batches)

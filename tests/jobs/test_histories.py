from histories import run_histories


def test_a_few_histories_of_mishaps_leave_what_the_model_says(tmp_path):
    assert run_histories(tmp_path, 3, steps=10) >= 3

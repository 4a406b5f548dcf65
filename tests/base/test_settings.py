from passdown.base.settings import Settings


def test_the_parsed_form_never_outlives_an_edit_and_may_be_damaged(hooked):
    def budget():
        return Settings(str(hooked.path), str(hooked.store)).budget

    for value in (100, 200):  # of one length, and within one tick of the file's clock
        hooked.settings(f"budget = {value}")
        assert (budget(), budget()) == (value, value)
    (hooked.store / "settings-project.json").write_text("[")
    assert budget() == 200

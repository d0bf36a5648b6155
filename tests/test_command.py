from importlib.metadata import version


def test_the_version_is_that_of_the_installed_package(clinsts):
    assert clinsts("--version").stdout == f"clinsts {version('clinsts')}\n"

"""What a designer does on the studio's page, for the tests that drive it."""

import yaml

SMALL = {"moves": 3, "colours": 4, "goals": {"blue": 6}, "board": ". . . . . .\n" * 5}


def cell(page, place):
    return page.locator(f"[data-place={place}]")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_in(page, name, value):
    page.get_by_label(name, exact=True).fill(value)
    page.keyboard.press("Enter")


def shown_rate(page):
    return int(page.locator("#headline[aria-busy=false] #rate").inner_text().rstrip("%"))


def drawing(file, key):
    return [row.split() for row in yaml.safe_load(file.read_text())[key].splitlines()]

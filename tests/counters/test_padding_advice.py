from rocke.runtime.measures.padding import Pattern, least_padding


def test_a_conflict_whose_upper_lanes_read_the_same_words_gets_advice():
    """Eight rows of 32 banks each start in bank 0, and one word more for each row parts them."""
    addresses = {lane: lane % 8 * 128 for lane in range(64)}
    column = Pattern(target="gfx942", direction="read", size=4, addresses=addresses)
    assert least_padding(column, (column,), 0) == (128, 4, False)

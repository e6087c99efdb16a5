"""chosen_rows.py TEST SOURCE MOUNTPOINT: the rows that a step chooses, against pandas' indexing."""
import h5py
import netCDF4
import numpy as np
import pandas as pd

from choosing import COMPARISONS, escaped, main

ROWS = 120
WORDS = ["a", "ab", "B", "b c", "10", "9", "x,y", "k=v", "p@q", "1..2", "5%", "Köln", "m/s"]
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
# Each zone with a night on which its clocks changed. Lord Howe's move by half an hour.
NIGHTS = [("Europe/Oslo", "2024-03-31"), ("Europe/Oslo", "2024-10-27"), ("UTC", "2024-01-01"),
          ("America/New_York", "2023-11-05"), ("Australia/Lord_Howe", "2024-04-07"),
          ("Asia/Kathmandu", "2024-03-01"), (None, "1970-01-01")]


def drawn(trial, values, dtype=None):
    return np.array(trial.random.choices(values, k=ROWS), dtype)


def with_gaps(trial, values):
    return pd.Series(values).mask(trial.numbers.random(ROWS) < 0.15)


def number_columns(trial, floats):
    """Neighbours at the ends of each integer type are one number to a double."""
    columns = {}
    for code in INTEGERS:
        low, high = np.iinfo(code).min, np.iinfo(code).max
        columns[code] = drawn(trial, [low, low + 1, 0, 1, 7, high - 2, high - 1, high], code)
    for code in floats:
        after = np.nextafter(*np.array([0.1, 1], code))
        columns[code] = drawn(trial, [0.1, after, 0.25, 0.3, -0.0, 0, -2.7, 1e-5, 1001, np.inf,
                                      -np.inf, np.nan], code)
    return columns


def typed(value):
    if isinstance(value, pd.Timedelta):
        return f"{value.value / 1e9:.9f}"
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    return escaped(str(value))


def in_order(column, *bounds):
    """The column and the bounds as they compare: text as numbers, if the bounds read as such."""
    if column.dtype != "category" and all(isinstance(b, str) and b.isdigit() for b in bounds):
        return pd.to_numeric(column, errors="coerce"), *map(int, bounds)
    return column, *bounds


def questions(trial, column):
    """Yields the text that follows a column's name, and the rows that pandas gives for it."""
    present = column.notna()
    values = list(column[present].sort_values().array)
    for sign, compare in COMPARISONS.items():
        for value in trial.random.sample(values, 2):
            sides = (column, value) if sign in ("=", "!=") else in_order(column, value)
            yield sign + typed(value), compare(*sides) & present
    for _ in range(2):
        low, high = (values[i] for i in sorted(trial.random.sample(range(len(values)), 2)))
        cells, first, last = in_order(column, low, high)
        if isinstance(first, int) and isinstance(low, str) and first > last:
            low, high, first, last = high, low, last, first
        yield f"={typed(low)}..{typed(high)}", cells.between(first, last)
        yield f"={typed(low)}..", COMPARISONS[">="](*in_order(column, low))
        yield f"=..{typed(high)}", COMPARISONS["<="](*in_order(column, high))
        if low != high:
            yield f"={typed(high)}..{typed(low)}", None
        some = trial.random.sample(values, 3)
        listed = np.logical_or.reduce([column == value for value in some])
        yield "=" + ",".join(map(typed, some)), listed
        yield "!=" + ",".join(map(typed, some)), ~listed & present
    if column.dtype.kind in "iu":
        for sign, compare in COMPARISONS.items():
            for value in 0.5, -1, 1e30:
                yield f"{sign}{value}", compare(column.astype(object), value)


def expect_rows(trial, name, chosen):
    if chosen is None:
        trial.expect_refusal(name)
    else:
        trial.expect_numbers(f"{name}@fields=row", ["row"], np.flatnonzero(chosen))


def ask_all(trial, table, frame):
    asked = []
    for name in frame.columns.drop("row"):
        for text, chosen in questions(trial, frame[name]):
            expect_rows(trial, f"{table}@{name}{text}", chosen)
            if chosen is not None:
                asked.append((name + text, np.asarray(chosen)))
    for _ in range(40):
        (first, these), (second, those) = trial.random.sample(asked, 2)
        expect_rows(trial, f"{table}@{first}{trial.random.choice(',@')}{second}", these & those)


def write_frame(trial, frame, layout):
    frame.to_hdf(trial.source / f"{layout}.h5", key="df", format=layout)
    return f"{layout}.h5/df"


def mixed_frame(trial):
    return pd.DataFrame({
        "row": range(ROWS), **number_columns(trial, ["f2", "f4", "f8"]),
        "ok": drawn(trial, [True, False]), "word": with_gaps(trial, drawn(trial, WORDS, object)),
        "wait": with_gaps(trial, drawn(trial, [0, 1, -10**8, 3 * 10**8, 86400 * 10**9], "m8[ns]"))})


def fixed_format(trial):
    frame = mixed_frame(trial)
    ask_all(trial, write_frame(trial, frame, "fixed"), frame)


def table_format(trial):
    frame = mixed_frame(trial)
    for name, labels in ("kind", WORDS), ("dose", [10, 2, 33, 4]):
        frame[name] = with_gaps(trial, pd.Categorical(drawn(trial, labels), labels, ordered=True))
    table = write_frame(trial, frame, "table")
    ask_all(trial, table, frame)
    for step in "kind=none", "kind=a,none", "dose=3":
        trial.expect_refusal(f"{table}@{step}")


def instants(trial):
    frame = pd.DataFrame({"row": range(ROWS)})
    for number, (zone, night) in enumerate(NIGHTS):
        quarters = pd.to_timedelta(15 * trial.numbers.integers(-30, 30, ROWS), "min")
        frame[f"t{number}"] = with_gaps(trial, pd.Timestamp(night, tz=zone) + quarters)
    for layout in "fixed", "table":
        table = write_frame(trial, frame, layout)
        ask_all(trial, table, frame)
        for name in frame.columns.drop("row"):
            ask_by_the_clock(trial, f"{table}@{name}", frame[name])


def ask_by_the_clock(trial, stem, column):
    """A time with no offset is what the clocks showed there. One that came twice is refused."""
    shown = column.dt.strftime("%Y-%m-%dT%H:%M:%S")
    starts = {text[:length] for text in shown.dropna() for length in (4, 7, 10, 13)}
    for text in sorted(starts) + trial.random.sample(list(shown.dropna()), 8):
        instant = pd.Timestamp(text).tz_localize(column.dt.tz, "NaT", "shift_forward")
        if instant is pd.NaT:
            trial.expect_refusal(f"{stem}={text}")
            continue
        expect_rows(trial, f"{stem}={text}", shown.str.startswith(text, na=False))
        for sign, compare in COMPARISONS.items() if text not in starts else ():
            expect_rows(trial, stem + sign + text, compare(column, instant) & column.notna())
    if column.dt.tz:
        for instant in column.dropna()[:4]:
            text = instant.tz_convert("UTC").strftime("%Y-%m-%dT%H:%M:%SZ")
            expect_rows(trial, f"{stem}={text}", column == instant)


def compounds(trial):
    states = {"low": 0, "medium": 1, "high": 5}
    columns = {"row": np.arange(ROWS), **number_columns(trial, ["f2", "f4", "f8"]),
               "ok": drawn(trial, [True, False])}
    words, labels = drawn(trial, WORDS, object), drawn(trial, list(states))
    frame = pd.DataFrame({**columns, "fixed": words, "free": words,
                          "state": pd.Categorical(labels, list(states), ordered=True)})
    columns.update(fixed=np.array([word.encode() for word in words]),
                   free=words.astype(h5py.string_dtype()),
                   state=np.array([states[label] for label in labels], h5py.enum_dtype(states)),
                   i4=columns["i4"].astype(">i4"), f8=columns["f8"].astype(">f8"))
    records = np.empty(ROWS, [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        records[name] = values
    with h5py.File(trial.source / "plain.h5", "w") as file:
        file["records"] = records
        file.create_group("group").update(columns)
    ask_all(trial, "plain.h5/records", frame)
    ask_all(trial, "plain.h5/group/.table", frame)


def filled_variables(trial):
    frame = pd.DataFrame({"row": range(ROWS)})
    with netCDF4.Dataset(trial.source / "filled.nc", "w") as file:
        file.createDimension("n", ROWS)
        file.createVariable("row", "i4", "n")[:] = frame["row"]
        for code in "i2", "f4":
            frame[code] = with_gaps(trial, drawn(trial, [-3, 0, 1, 20], float))
            variable = file.createVariable(code, code, "n", fill_value=-99)
            variable[:] = frame[code].fillna(-99).to_numpy()
    ask_all(trial, "filled.nc/.table", frame)


def many_rows(trial):
    """Matches that are scattered, in runs, and at the edges of blocks, and then other steps."""
    count = 3 * 65536 + 11
    frame = pd.DataFrame({"row": range(count), "x": trial.numbers.random(count)})
    frame["edge"] = ((frame.row + 1) % 65536 < 2).astype(int)
    frame["run"] = frame.row // 70000
    with h5py.File(trial.source / "many.h5", "w") as file:
        file.create_dataset("records", data=frame.to_records(index=False), chunks=(5000,))
    for table in "many.h5/records", write_frame(trial, frame, "fixed"):
        for step, chosen in {"x<0.5": frame.x < 0.5, "x>0.999": frame.x > 0.999,
                             "edge=1": frame.edge == 1, "edge!=1": frame.edge != 1,
                             "run=2,0": frame.run != 1, "x>1": frame.x > 1}.items():
            name, rows = f"{table}@{step}", frame[chosen]
            trial.expect(f"{name}@fields=row,x.npy", True, lambda name: np.array_equal(
                pd.DataFrame(np.load(trial.mount / name)), rows[["row", "x"]]))
            for text, part in {"65530:65540": np.s_[65530:65540], "-3:": np.s_[-3:],
                               "::-997": np.s_[::-997], "5::4099": np.s_[5::4099]}.items():
                trial.expect_numbers(f"{name}@{text}", ["row", "x"], rows.row.iloc[part],
                                     rows.x.iloc[part])
            trial.expect_numbers(f"{name}@fields=x@stats", ["count"], len(rows))
            trial.expect_numbers(f"{name}@::3@x>0.99", ["row"], rows[::3].query("x > 0.99").row)
        trial.expect(f"{table}@x>0.999@fields=row.tsv",
                     ["row", *map(str, frame.row[frame.x > 0.999])],
                     lambda name: (trial.mount / name).read_text().split())


if __name__ == "__main__":
    main(fixed_format, table_format, instants, compounds, filled_variables, many_rows)

"""The objects in the test files of the Python package matio, as the scripts that wrote them say."""
import functools

DAYS = [f"2023-01-0{day}T00:00:00" for day in (1, 2, 3)]
APRIL = [f"2025-04-0{day}T00:00:00" for day in range(1, 7)]


def series(times, header="Time,data1"):
    return " ".join([header, *(f"{time},{value}" for value, time in enumerate(times, 1))])


# A space stands for the end of a line.
EXPECTED = {
    "test_enum_v73.mat": {"enum_scalar": "enum1", "enum_uint32": "enum1",
                          "enum_array": "enum1,enum3,enum5 enum2,enum4,enum6"},
    "test_maps_v73.mat": {"map_empty": "key,value", "map_numeric_keys": "key,value 1,a 2,b",
                          "map_char_keys": "key,value a,1 b,2",
                          "map_string_keys": "key,value a,1 b,2"},
    "test_time_v73.mat": {
        "dt_basic": "2025-04-01T12:00:00", "dt_fmt": "2025-04-01T12:00:00", "dt_empty": "",
        "dt_tz": "2025-04-01T16:00:00Z", "dt_vector": ",".join(APRIL),
        "dt_array": f"{','.join(APRIL[::2])} {','.join(APRIL[1::2])}",
        "dur_s": "5", "dur_m": "300", "dur_h": "18000", "dur_days": "432000", "dur_hms": "3723",
        "dur_array": "10,20,30 40,50,60", "dur_empty": "",
        "dur_years": ",".join(str(years * 31556952) for years in (1, 2, 3))},
    "test_tables_v73.mat": {
        "table_numeric": "Var1,Var2 1.1,4.4 2.2,5.5 3.3,6.6", "table_empty": "",
        "table_strings": "Var1 apple banana cherry", "table_nan": "Var1,Var2 1.1,A nan, 3.3,C",
        "table_time": "Time,Duration " + " ".join(f"2020-01-0{n}T00:00:00,{30 * n}"
                                                  for n in (1, 2, 3)),
        "table_from_cell": f"Var1 1 text {DAYS[0]}", "table_var_names": "X,Y 10,100 20,200 30,300",
        "table_row_names": "Row,Col1,Col2 R1,1,4 R2,2,5 R3,3,6",
        "table_with_attrs": "ID,Label 1,one 2,two",
        "table_multi_col_data": "Var1,multicoldata[0],multicoldata[1] " + " ".join(
            f"{day},{n},{n + 3}" for n, day in enumerate(DAYS, 1)),
        "timetable_datetime": series(DAYS), "timetable_duration": series([10, 20, 30]),
        "timetable_multi_col": "Time,data2[0],data2[1] 10,1,4 20,2,5 30,3,6",
        "timetable_var_names": series(DAYS, "Time,Pressure"), "timetable_empty": "Time",
        "timetable_from_sample_rate": series([0, 0.0001, 0.0002]),
        "timetable_from_duration": series([0, 1, 2]),
        "timetable_from_starttime_duration": series([10, 11, 12]),
        "timetable_from_starttime_datetime": series(f"2020-01-01T00:00:0{n}" for n in range(3)),
        "timetable_from_starttime_calendarDuration": series(f"2020-0{n}-01T00:00:00"
                                                            for n in (1, 4, 7)),
        "timetable_with_attrs": series(DAYS, "Date,data1"),
        "cat_scalar": "red,green,blue,red", "cat_array": "low,medium high,low", "cat_empty": "",
        "cat_unordered": "cold,hot,warm", "cat_ordered": "small,medium,large",
        "cat_from_numeric": "low,medium,high,medium,low", "cat_missing": "cat,,dog,mouse",
        "cat_string": "spring,summer,autumn,winter", "cat_mixed_case": "On,off,OFF,ON,on",
        "cat_3D": " ".join(["yes,yes no,no maybe,maybe"] * 2)},
}


def check(path, expected):
    try:
        with open(path) as text:
            lines = text.read().splitlines()
    except OSError as error:
        raise AssertionError(error)
    assert lines == expected.split(), lines


def checks(source, mount):
    for name, expected in EXPECTED.get(source.name, {}).items():
        yield name, functools.partial(check, f"{mount}/{name}.csv", expected)

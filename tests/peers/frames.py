"""frames.py FILE MOUNTPOINT NAME...: polars must read each dataset's CSV and TSV as h5py does."""
import sys

import h5py
import numpy as np
import polars


def main(path, mount_point, *names):
    with h5py.File(path) as file:
        for name in names:
            values = file[name][...]
            fields = values.dtype.names
            expected = [values[field] for field in fields] if fields else values.T
            for suffix, separator in ("csv", ","), ("tsv", "\t"):
                frame = polars.read_csv(f"{mount_point}/{name}.{suffix}", separator=separator,
                                        has_header=bool(fields), infer_schema_length=None)
                assert not fields or tuple(frame.columns) == fields
                for column, wanted in zip(frame.iter_columns(), expected, strict=True):
                    actual = column.fill_null("") if column.dtype == polars.String else column
                    np.testing.assert_array_equal(actual.to_numpy().astype(wanted.dtype), wanted)


if __name__ == "__main__":
    main(*sys.argv[1:])

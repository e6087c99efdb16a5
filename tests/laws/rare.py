"""Chains that a short run is unlikely to draw. Each must give what the reference does."""

import sys
import tempfile
from pathlib import Path

import product
from run import AGREED, judge, make_input

# The kind of input, its seed, and the steps.
CHAINS = [
    ("each-sparse", "6-102", "count=obs,var@2@fields=file,value_count@hist"),
    ("group", "6-20", "count=1@mean=0@count"),
    ("each-cf", "6-47", "file=run*@fields=lat,x@count"),
    ("each-cf", "6-3", "fields=time,file,x@std=lev@stats"),
    ("all-plain", "6-31", "1,::-1@hist=3"),
    ("csr", "6-5", "fields=obs,value,var@T@obs!=cq,type=mid,lo"),
    ("all-plain", "6-13", "std=1@value<3.58442@index1=1,0"),
    ("all-cf", "6-33", "fields=lat,time@min=lon,lat,time@sum@stats"),
    ("each-cf", "6-34", "by=q@count=time@::-1@min=file,q"),
    ("each-frame", "6-40", "per=month@min@per=day@mean"),
    ("each-cf", "6-79", "x=-2..@1:@x=..5.4"),
    ("all-cf", "6-80", "fields=x,time,q@min=time@time_min.month<=2"),
    ("each-sparse", "6-94", "obs=au,aq@:@by=file@mean=obs,var@:@-2"),
    ("csc", "6-100", "T@obs!=cq,type=hi,lo@wide"),
    ("each-nested", "6-111", "index0=3,2@index0=..3@value=-3.4..5.3,index1<=0@file=*0"),
    ("each-cf", "6-118", "file=run2..run10@value=1.5,time.season!=MAM@fields=station,x,lon"
     "@fields=station,lon@by=q@sum@stats"),
    ("each-cf", "6-122", "by=file,q@std@wide"),
    ("each-sparse", "6-129", "obs=ap@:@by=var@std=obs@-2:,-5"),
    ("each-sparse", "8-1", "0,:@fields=value,file@stats"),
]


def main():
    faults = 0
    with tempfile.TemporaryDirectory() as directory:
        made = [make_input(Path(directory), kind, seed) for kind, seed, _ in CHAINS]
        with product.mounted(directory) as point:
            for (base, source, _), (_, _, steps) in zip(made, CHAINS):
                verdict, reason, expected, found = judge({True: [point]}, base, source,
                                                         steps.split("@"), True)
                if verdict != AGREED:
                    faults += 1
                    print(f"{base}@{steps}: {verdict}: {reason}\n"
                          f"    expected {product.excerpt(expected)}\n"
                          f"    found    {product.excerpt(found)}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

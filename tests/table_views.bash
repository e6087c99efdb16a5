# shellcheck shell=bash disable=SC2034
# The tables of fixtures/table_views.py whose views are compared.

TABLES=(
    years/a.nc/.table years/a.nc/.table@T years/a.nc/.table@header "years/a.nc/.table@t>0"
    "years/a.nc/.table@0,0" "years/a.nc/.table@fields=time,site,rain" years/a.nc/n@wide
    "years/a.nc/.table@fields=time,level,u"
    years/@each/.table years/@all/.table years/@all/.table@per=month@mean
    frames/a.h5/df frames/@each/df frames/@all/df frames/@each/df@by=file@count
    plain.h5/records plain.h5/g/.table
)

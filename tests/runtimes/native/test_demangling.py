import pytest

from hotlens.runtimes.native.demangling import demangle, short_name


@pytest.mark.parametrize(
    ("mangled", "name", "short"),
    [
        ("?scaled@Route@geo@@QEBAHH@Z", "geo::Route::scaled(int) const", "Route::scaled(int) const"),
        ("??0Route@geo@@QEAA@PEBUPoint@1@H@Z", "geo::Route::Route(geo::Point const*, int)", None),
        ("??MRoute@geo@@QEBA_NAEBV01@@Z", "geo::Route::operator<(geo::Route const&) const", None),
        ("??$largest@H@geo@@YAHPEBHH@Z", "geo::largest<int>(int const*, int)", None),
        ("?run@@YAXXZ", "run()", "run()"),
        ("_ZNK3geo5Route6scaledEi", "geo::Route::scaled(int) const", "Route::scaled(int) const"),
        ("__ZN1a1b1cEv.cold.1", "a::b::c()", "b::c()"),
        ("_ZN1a1bINS_1cEE1dENS_1eE", "a::b<a::c>::d(a::e)", "b<a::c>::d(a::e)"),
        ("_RNvNtCs1234_4shop4cart5total", "shop::cart::total", "cart::total"),
        (
            "_ZN4core3ptr27drop_in_place$LT$a..Bag$GT$17h0123456789abcdefE.llvm.77",
            "core::ptr::drop_in_place<a::Bag>",
            "ptr::drop_in_place<a::Bag>",
        ),
        ("_ZN4shop4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "shop::main::{{closure}}", None),
        ("inflate.part.0", "inflate", "inflate"),
        *((name, name, name) for name in ("main", "i", "_Zebra", "?", "__Run", "_Z\0", "_Z" + "P" * 10**5)),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_names(mangled, name, short):
    assert demangle(mangled) == name
    assert short is None or short_name(name) == short

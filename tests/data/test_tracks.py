import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dtcore import read_tracks
from tests.oracles.bvh import forward_kinematics, random_bvh

TRACK = [[1.5, -2], [3.25, 4], [5, 6.5]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="José's walk.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_tracks(path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2\n3.25,4\n5,6.5",
        "\ufeffx,y\r\n1.5,-2\r\n3.25,4\r\n5,6.5\r\n",
        "x\ty\r1.5\t-2\r3.25\t4\r5\t6.5\r",
        "  1.5   -2\n 3.25    4\n5e0  6.5\n",
        "1,5;-2\n3,25;4\n5;6,5\n",
        "sep=;\nZeit (s);Höhe;y\n0;1,5;-2\n0,04;3,25;4\n0,08;5;6,5\n".encode("cp1252"),
        '"x","y"\n"1,5","−2"\n"3,25","4"\n"5","6,5"\n',
        "Walk of 3 May,,\n\nframe,x,y\n1,1.5,-2\n,,\n\n2,3.25,4\n3,5,6.5\n,,\n",
        "# x y\n1.5 -2\n3.25 4\n# paused\n5 6.5\n",
        ",0,1\n0,1.5,-2\n1,3.25,4\n2,5,6.5\n",
        "0,1\n1.5,-2\n3.25,4\n5,6.5\n",
        '"x" "y"\n"1" 1.5 -2\n"2" 3.25 4\n"3" 5 6.5\n',
        '"knee\nx",y,note\n1.5,-2,"slipped at 3,\nsaid ""oh"""\n3.25,4,\n5,6.5,\n',
        'x,y,note\n1.5,-2,"\n3.25,4,"\n5,6.5,fast\n',
        'x,y,note\n1.5,-2,"lost:\n3, 4 and 7"\n3.25,4,"lost 3,4,7\nredo"\n5,6.5,\n',
        'x;y;note\n1,5;-2;"Gewicht\n72,5 kg"\n3,25;4;\n5;6,5;\n',
        '"x" "y" "note"\n1.5 -2 "a\nb"\n3.25 4 "c"\n5 6.5 "d"\n',
        "x,y,\n1.5,-2,\n3.25,4,\n5,6.5,\n",
        "x,y\n1.5,-2,\n3.25,4,\n5,6.5,\n",
        "Slice,x,y\n1,1.5,-2,\n2,3.25,4,\n3,5,6.5,\n",
        "time,x,y\ns,mm,mm\n0,1.5,-2\n1,3.25,4\n2,5,6.5\n",
        "time,x,y\n-,-,-\n0,1.5,-2\n1,3.25,4\n2,5,6.5\n",
        "timestamp,x,y,gait\n10:00:01,1.5,-2,walk\n10:00:02,3.25,4,walk\n10:00:03,5,6.5,walk\n",
        "scorer,net,net,net\nbodyparts,knee,knee,knee\ncoords,x,y,likelihood\n"
        "0,1.5,-2,0.9\n1,3.25,4,0.8\n2,5,6.5,0.9\n",
    ],
)
def test_one_track_however_it_was_saved(read, content):
    assert_array_equal(read(content), TRACK)


@given(
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(["%r", "%.18e", "%+.3f", "%9.2f", "%d", "%03d", "%#.0f", "%G"]),
    st.integers(0, 25),
)
def test_numbers_equal_pythons_however_they_are_written(tmp_path_factory, delimiter, style, power):
    values = np.random.default_rng(power).normal(size=(5, 3)) * 10.0**power
    cells = [[style % value for value in row] for row in values.tolist()]
    path = tmp_path_factory.mktemp("tracks") / "track.txt"
    path.write_text("\n".join(delimiter.join(row) for row in [["x", "y", "z"], *cells]))
    assert read_tracks(path).tolist() == [list(map(float, row)) for row in cells]


def test_columns_and_joints_come_in_the_order_asked(read):
    content = "t,hip_x,hip_y,knee_x,knee_y\n0,1,2,3,4\n1,5,6,7,8\n"
    assert_array_equal(read(content, columns=["knee_y", 0]), [[4, 0], [8, 1]])
    assert_array_equal(read(content, joints=["knee", "hip"]), [[3, 4, 1, 2], [7, 8, 5, 6]])
    with pytest.raises(ValueError, match="no joint 'toe'.*hip, knee"):
        read(content, joints=["toe"])
    with pytest.raises(ValueError, match="5 does not pick one column"):
        read(content, columns=[5])


def test_a_clock_without_a_heading_is_left_out_with_a_warning(read):
    content = "".join(f"{t / 30:.3f},{t % 3}\n" for t in range(12))
    with pytest.warns(UserWarning, match="first column"):
        assert_array_equal(read(content)[:, 0], np.arange(12) % 3)
    assert read(content, columns=[0, 1]).shape == (12, 2)


@pytest.mark.parametrize("gap", ["", "NaN", "#N/A", "inf"])
def test_a_gap_is_located_or_filled(read, gap):
    content = f"x,y\n\n1,10\n2,{gap}\n3,30\n"
    with pytest.raises(ValueError, match=r"gap at row 4, column 2 \('y'\)"):
        read(content)
    assert_array_equal(read(content, interpolate=True), [[1, 10], [2, 20], [3, 30]])


def test_a_skipped_frame_is_a_gap(read):
    content = "frame,x\n1,1\n2,2\n3,3\n6,9\n"
    with pytest.raises(ValueError, match="gap before row 5"):
        read(content)
    assert_array_equal(read(content, interpolate=True)[:, 0], [1, 2, 3, 5, 7, 9])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no numbers"),
        ("x,y\n", "no numbers"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
        ("1,oops\n3,4\n5,6\n", "row 1, column 2 holds 'oops'"),
        ("x,y\n1,2\n3,4,9\n5,6\n7,8\n", "row 3 has 3 cells"),
        ("1,,2\n3,,4\n", "gap at row 1, column 2"),
        ("frame,x\n1,2\n2,4\nTotal,6\n", "'Total'"),
        ("frame,x\n1,2\n1,4\n2,6\n2,8\n", "does not advance at row 3"),
        ("x\ty\n1,234\t5\n987\t6\n", "thousands"),
        ("x\n1,5\n2,25\n", "delimiter="),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_npy_is_flattened_and_never_unpickled(tmp_path):
    path = tmp_path / "track.npy"
    np.save(path, np.arange(12).reshape(2, 2, 3))
    assert_array_equal(read_tracks(path), np.arange(12).reshape(2, 6))
    np.save(path, np.array([{}]))
    with pytest.raises(ValueError, match="track.npy"):
        read_tracks(path)


@pytest.mark.parametrize("name", ["a.bvh", "A.BVH"])
def test_bvh_agrees_with_forward_kinematics(read, name):
    text = random_bvh(5, n_joints=6)
    expected = forward_kinematics(text)
    assert_allclose(read(text, name), np.hstack(list(expected.values())), atol=1e-9)
    assert_allclose(read(text, name, joints=["j4"]), expected["j4"], atol=1e-9)


@pytest.mark.parametrize("kept", [0, 14, 100, -40])
def test_a_truncated_bvh_is_refused(read, kept):
    with pytest.raises(ValueError, match="a.bvh"):
        read(random_bvh(5)[:kept], "a.bvh")


def test_real_motion_capture_agrees_with_forward_kinematics(real_file):
    path = real_file("mocap/35_17.bvh")
    expected = np.hstack(list(forward_kinematics(path.read_text()).values()))
    assert_allclose(read_tracks(path), expected, atol=1e-9)


@pytest.mark.parametrize("gap", [None, 7, 999, 2300])
@pytest.mark.parametrize("mark", ["", "NaN", "?"])
def test_a_long_table_with_or_without_a_gap(read, gap, mark):
    track = np.arange(2500)[:, None] * [0.5, -2.25]
    cells = track.astype(str)
    if gap:
        cells[gap, 0] = cells[gap + 1, 1] = mark
    assert_array_equal(read("\n".join(["x,y", *map(",".join, cells)]), interpolate=True), track)


@pytest.mark.parametrize(
    "content", ["a,b\n1,1\n,\n\n5,5\n,\n", 'a\n1\n""\n5\n', "1\t1\n\n\t\n5\t5"]
)
def test_a_row_of_empty_cells_is_a_lost_sample(read, content):
    with pytest.raises(ValueError, match="row 3 has only empty cells"):
        read(content)
    assert_array_equal(read(content, interpolate=True)[:, 0], [1, 3, 5])


def test_a_point_far_below_decimal_commas_is_refused(read):
    with pytest.raises(ValueError, match="row 1502, column 1"):
        read("x;y\n" + "1,5;2\n" * 1500 + "1.234;2\n")


def test_a_row_of_numbers_inside_quotes_is_ambiguous(read):
    with pytest.raises(ValueError, match="line 3 opens a quote"):
        read('x,y,note\n1,2,ok\n3,4,"lost:\n3,4,7"\n5,6,ok\n')


def test_a_gap_does_not_make_decimal_commas_two_columns(read):
    with pytest.raises(ValueError, match="decimal comma"):
        read("x\n1,5\n2,25\nNA\n3,75e-05\n4,5\n", interpolate=True)

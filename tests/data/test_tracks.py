from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from dtcore import read_tracks, track_info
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
        ("x,y\nabout 1,2\n3,4\n5,6\n", "row 2, column 1 .* holds 'about 1'"),
        ("x\n#DIV/0!\n3\n5\n", "row 2, column 1 .* holds '#DIV/0!'"),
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
    with pytest.raises(ValueError, match="gap at row 3"):
        read(content)
    assert_array_equal(read(content, interpolate=True)[:, 0], [1, 3, 5])


def test_a_point_far_below_decimal_commas_is_refused(read):
    with pytest.raises(ValueError, match="row 1502, column 1"):
        read("x;y\n" + "1,5;2\n" * 1500 + "1.234;2\n")


@pytest.mark.parametrize(
    "content",
    [
        'x,y,note\n1,2,ok\n3,4,"lost:\n3,4,7"\n5,6,ok\n',
        'x,y,note\n1,2,ok\n3,4,"\n5,6,"\n7,8,ok\n',
        'note,x,y\nok,1,2\n",3,4\n",5,6\nok,7,8\n',
    ],
)
def test_a_row_of_numbers_inside_quotes_is_ambiguous(read, content):
    with pytest.raises(ValueError, match="row 3 opens a quote"):
        read(content)


def test_a_gap_does_not_make_decimal_commas_two_columns(read):
    with pytest.raises(ValueError, match="decimal comma"):
        read("x\n1,5\n2,25\nNA\n3,75e-05\n4,5\n", interpolate=True)


@pytest.fixture
def info(tmp_path):
    def info(content, name="track.csv", **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return track_info(tmp_path / name, **options)

    return info


def text(columns, separator=","):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


N = np.arange(40)
WAVE = np.sin(N).round(3)


@pytest.mark.parametrize(
    ("clocks", "channels"),
    [
        ({"frame": N}, {"row": 40 + 2 * N, "col": WAVE}),
        ({"time": N}, {"knee z score": WAVE, "T": WAVE, "stride time": 1 + WAVE / 9}),
        ({"time": N}, {"T": 37 - 9 * 0.9**N, "thumb": WAVE, "index": np.tanh(N / 9 - 2)}),
        ({}, {"t": WAVE, "time": -WAVE, "frame": (9 * WAVE).round()}),
        ({}, {"x": 2 * N, "y": WAVE}),
        ({}, {"forward": N + WAVE / 2, "up": WAVE}),
        ({"PacketCounter": (N - 9) % 2**16, "SampleTimeFine": 10**9 + 167 * N}, {"Acc_X": WAVE}),
        ({"Frame": N, "Sub Frame": 0 * N, "t": N / 30 + WAVE / 200}, {"x": WAVE}),
    ],
)
def test_a_clock_is_known_by_its_values(read, info, clocks, channels):
    found = info(text(clocks | channels))
    assert (found.columns, list(found.left_out)) == (list(channels), list(clocks))
    assert_allclose(read(text(clocks | channels)).T, list(channels.values()))


def test_a_clock_in_another_language_is_left_out(info):
    assert info(text({"nr": N, "時間": N / 50, "膝": WAVE})).columns == ["膝"]


@pytest.mark.parametrize(
    ("heading", "stamp", "fps"),
    [
        ("time", lambda n: f"{n / 25:.2f}", 25),
        ("Time (ms)", lambda n: 40 * n, 25),
        ("timestamp_ns", lambda n: 17 * 10**17 + 4 * 10**7 * n, 25),
        ("timestamp", lambda n: 40 * n, None),
        ("frame", lambda n: n, None),
        ("when", lambda n: f"10:{59 + n // 60}:{n % 60:02}", 1),
        ("time", lambda n: f"{(23 + (n >= 10)) % 24}:{59 * (n < 10):02}:{(50 + n) % 60:02}", 1),
        ("time", lambda n: f"00:{n / 4:06.3f}", 4),
        ("time", lambda n: f"2024-05-03T10:00:{n / 2:04.1f}+02:00", 2),
        ("date", lambda n: f"{1 + n // 24:02}/02/2024 {n % 24:02}:00", 1 / 3600),
        ("day", lambda n: f"{date(2024, 1, 1) + timedelta(n):%d %b %Y}", 1 / 86400),
        ("date", lambda n: f"02/{1 + n // 24:02}/2024 {n % 24:02}:00", 1 / 3600),
    ],
)
def test_the_rate_and_the_gaps_of_any_clock(read, info, heading, stamp, fps):
    kept = np.r_[:20, 23:40].tolist()
    content = text({heading: map(stamp, kept), "x": kept})
    assert info(content).fps == (fps and pytest.approx(fps, rel=1e-3))
    with pytest.raises(ValueError, match="gap before row 22"):
        read(content)
    assert_allclose(read(content, interpolate=True)[:, 0], N)


def test_a_coarse_clock_gives_its_rate_and_shows_its_gaps(read, info):
    samples = np.arange(7, 95)
    assert info(text({"time (s)": samples // 10, "x": np.sin(samples)})).fps == 10
    with pytest.raises(ValueError, match="gap before row 7"):
        read(text({"time": [0, 1, 1, 2, 3, 50, 51, 52], "x": WAVE[:8]}))


def test_row_numbers_do_not_hide_a_gap_and_rough_times_do_not_make_one(read):
    with pytest.raises(ValueError, match="gap before row 22"):
        read(text({"": N, "time": (N + 5 * (N >= 20)) / 25, "x": WAVE}))
    in_bursts = N // 4 * 0.16 + N % 4 * 0.001
    assert len(read(text({"frame": N, "time": in_bursts, "x": WAVE}))) == 40


@pytest.mark.parametrize("order", [N[::-1], N % 20, np.random.default_rng(0).permutation(N)])
def test_rows_out_of_order_are_refused(read, order):
    with pytest.raises(ValueError, match="does not advance"):
        read(text({"time": order / 25, "x": WAVE}))


@pytest.mark.parametrize(
    ("header", "row", "joint"),
    [
        (
            "Trajectories\n100\n,,S:A,,,S:B,,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm\n",
            "{0},0,0,0,0,{2},2,3\n",
            "S:B",
        ),
        (
            "Trajectories,,,,\n100,,,,\n,,S:B,,\nFrame,Sub Frame,X,Y,Z\n,,mm,mm,mm\n",
            "{0},0,{2},2,3\n",
            "S:B",
        ),
        (
            "PathFileType\t4\t(X/Y/Z)\tw.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n"
            "100\t100\t40\t2\tmm\nFrame#\tTime\tA\t\t\tB\t\t\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n",
            "{0}\t{1}\t0\t0\t0\t{2}\t2\t3\n",
            "B",
        ),
        (
            "Format Version,1.23,Take Name,w,Capture Frame Rate,200\n\n,Type,Marker,Marker,Marker\n"
            ",Name,B,B,B\n,ID,1,1,1\n,,Position,Position,Position\nFrame,Time (Seconds),X,Y,Z\n",
            "{0},{1},{2},2,3\n",
            "B",
        ),
        (
            "// Update Rate: 100.0Hz\nPacketCounter\tB_X\tB_Y\tB_Z\n",
            "{0}\t{2}\t2\t3\n",
            "B",
        ),
    ],
    ids=["Vicon", "Vicon through a spreadsheet", "TRC", "Motive", "Xsens"],
)
def test_exports_of_motion_capture_systems(read, info, header, row, joint):
    content = header + "".join(row.format(n + 1, n / 100, WAVE[n]) for n in N)
    assert_array_equal(read(content, joints=[joint]), [[x, 2, 3] for x in WAVE])
    found = info(content)
    assert found.columns[-3:] == [f"{joint}_{axis}" for axis in "XYZ"]
    assert (found.fps, len(found.columns) % 3) == (100, 0)


def test_deeplabcut_with_one_body_part(read):
    content = "scorer,D,D,D\nbodyparts,nose,nose,nose\ncoords,x,y,likelihood\n0,1,2,.9\n1,3,4,.9\n"
    assert_array_equal(read(content, joints=["nose"]), [[1, 2], [3, 4]])


def test_a_confidence_of_zero_is_a_gap_in_that_joint_alone(read):
    content = (
        "knee_x,knee_y,knee_score,hip_x,hip_visibility\n400,300,.9,1,0\n0,0,0,7,0\n404,302,1,3,0"
    )
    with pytest.raises(ValueError, match="row 3, column 1 .* confidence is 0"):
        read(content)
    assert_array_equal(read(content, interpolate=True)[1], [402, 301, 7])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": N // 2, "marker": ["hip", "knee"] * 20}, "among hip, knee.*long format"),
        ({"time": N // 2 / 25, "id": N % 2}, "long format"),
        ({"part": ["hip", "knee"] * 20}, "long format"),
        ({"label": ["walk"] * 38 + ["Mean", "SD"]}, r"row 40 \('Mean'\) and row 41 \('SD'\)"),
    ],
)
def test_rows_that_are_not_samples_of_one_motion_are_refused(read, columns, message):
    with pytest.raises(ValueError, match=message):
        read(text(columns | {"x": WAVE}))


def test_position_channels_on_any_joint_replace_its_offset(read, info):
    channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
    content = (
        f"HIERARCHY\nROOT Hips\n{{\nOFFSET 5 5 5\n{channels}\nJOINT Leg\n{{\nOFFSET 0 -40 0\n"
        f"{channels}\nEnd Site\n{{\nOFFSET 0 -40 0\n}}\n}}\n}}\nMOTION\nFrames: 2\n"
        "Frame Time: 0.033333\n0 90 0 0 0 0 0 -40 0 0 0 0\n1 90 0 90 0 0 0 -30 0 0 0 0\n"
    )
    expected = [[0, 90, 0, 0, 50, 0], [1, 90, 0, 31, 90, 0]]
    assert_allclose(read(content, "a.bvh"), expected, atol=1e-12)
    assert info(content, "a.bvh").fps == 30

import contextlib
import io
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pydicom
import pytest
import tifffile
from helpers import save, save_dicom
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from ocularzoo import InputError
from ocularzoo.imaging.photo import read_photo

PYDICOM_SAMPLES = Path(pydicom.__file__).parent / "data/test_files"


@pytest.fixture(scope="module")
def rgb(retina):
    return np.ascontiguousarray(retina[200:320, 20:200])


def error_of(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("name", ["x.png", "x.TIF", "x.bmp", "x.ppm", "x.webp", "x.jp2"])
def test_lossless_formats_give_the_same_pixels(tmp_path, rgb, name):
    assert np.array_equal(read_photo(save(tmp_path / name, rgb, lossless=True)).rgb, rgb)


def test_lossy_formats_give_nearly_the_same_pixels(tmp_path, rgb):
    pillow_heif.from_pillow(Image.fromarray(rgb)).save(tmp_path / "x.HEIC", quality=95)
    cmyk = save(tmp_path / "cmyk.jpg", Image.fromarray(rgb).convert("CMYK"), quality=95)
    for path in (tmp_path / "x.HEIC", save(tmp_path / "x.JPG", rgb, quality=95), cmyk):
        assert error_of(read_photo(path).rgb, rgb) < 2


def test_the_content_decides_and_not_the_extension(tmp_path, rgb):
    assert np.array_equal(read_photo(save(tmp_path / "x.jpg", rgb, format="PNG")).rgb, rgb)


def test_transparent_pixels_turn_black_and_the_rest_stays(tmp_path, rgb):
    alpha = np.full(rgb.shape[:2], 255, np.uint8)
    alpha[:10] = 0
    keyed = save(tmp_path / "key.png", rgb | ~alpha[..., None], transparency=(255, 255, 255))
    for path in (save(tmp_path / "x.png", np.dstack([rgb, alpha])), keyed):
        read = read_photo(path).rgb
        assert not read[:10].any()
        assert np.array_equal(read[10:], rgb[10:])


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
@pytest.mark.parametrize("factor", [257, 256, 16, 4095 / 255])
def test_16_bits_and_12_bits_in_16(tmp_path, rgb, suffix, factor):
    path = tmp_path / f"x{suffix}"
    cv2.imwrite(str(path), np.rint(rgb[..., ::-1] * float(factor)).astype(np.uint16))
    assert np.array_equal(read_photo(path).rgb, rgb)


def test_12_bits_in_16_as_jpeg_2000(tmp_path, rgb):
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000]
    cv2.imwrite(str(tmp_path / "x.jp2"), rgb[..., ::-1].astype(np.uint16) * 16, lossless)
    assert error_of(read_photo(tmp_path / "x.jp2").rgb, rgb) < 1
    assert np.array_equal(read_photo(save(tmp_path / "x.j2k", rgb)).rgb, rgb)


def test_a_white_label_does_not_darken_12_bits(tmp_path, rgb):
    stored = rgb[..., ::-1].astype(np.uint16) * 16
    stored[:4] = 65535
    cv2.imwrite(str(tmp_path / "x.png"), stored)
    read = read_photo(tmp_path / "x.png").rgb
    assert np.array_equal(read[4:], rgb[4:])
    assert (read[:4] == 255).all()


def test_16_bit_planes_are_refused_by_name(tmp_path, rgb):
    planes = rgb.transpose(2, 0, 1).astype(np.uint16) * 257
    tifffile.imwrite(tmp_path / "x.tif", planes, photometric="rgb", planarconfig="separate")
    with pytest.raises(InputError, match="colour planes"):
        read_photo(tmp_path / "x.tif")


def test_a_tiff_of_float_colours_is_refused_by_name(tmp_path, rgb):
    tifffile.imwrite(tmp_path / "x.tif", rgb / 255, photometric="rgb")
    with pytest.raises(InputError, match="floats"):
        read_photo(tmp_path / "x.tif")


def test_16_bit_grey(tmp_path, rgb):
    path = save(tmp_path / "x.png", rgb[..., 0].astype(np.uint16) * 257)
    tifffile.imwrite(tmp_path / "x.tif", ~np.asarray(Image.open(path)), photometric="miniswhite")
    for file in (path, tmp_path / "x.tif"):
        assert np.array_equal(read_photo(file).rgb[..., 2], rgb[..., 0])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_comes_out_upright(tmp_path, rgb, suffix, orientation):
    stored = Image.fromarray(rgb)
    stored.getexif()[0x0112] = orientation
    path = save(tmp_path / f"x{suffix}", rgb, exif=stored.getexif(), lossless=True)
    assert error_of(read_photo(path).rgb, np.asarray(ImageOps.exif_transpose(stored))) < 3


def test_a_turned_16_bit_tiff_comes_out_upright(tmp_path, rgb):
    stored = np.rot90(rgb).astype(np.uint16) * 16
    tifffile.imwrite(tmp_path / "x.tif", stored, extratags=[(0x0112, "H", 1, 6)])
    assert np.array_equal(read_photo(tmp_path / "x.tif").rgb, rgb)


def test_dicom_gives_pixels_laterality_and_spacing(tmp_path, rgb):
    path = save_dicom(tmp_path / "IM0001", rgb, ImageLaterality="L", PixelSpacing=[0.01, 0.02])
    photo = read_photo(path)
    assert np.array_equal(photo.rgb, rgb)
    assert (photo.laterality, photo.pixel_spacing_mm) == ("L", (0.01, 0.02))


def test_dicom_with_inverted_grey(tmp_path, rgb):
    path = save_dicom(
        tmp_path / "x.dcm", 255 - rgb[..., 0], PhotometricInterpretation="MONOCHROME1"
    )
    assert np.array_equal(read_photo(path).rgb[..., 0], rgb[..., 0])


def compressed_dicom(path, rgb, frame, colours, syntax, **tags):
    dataset = pydicom.dcmread(save_dicom(path, rgb, **tags))
    dataset.PixelData = pydicom.encaps.encapsulate([frame])
    dataset.PhotometricInterpretation = colours
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path)
    return path


def encoded(rgb, kind, **options):
    Image.fromarray(rgb).save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


@pytest.mark.parametrize("syntax", [pydicom.uid.JPEGBaseline8Bit, pydicom.uid.JPEGLosslessSV1])
def test_dicom_with_baseline_jpeg_whatever_its_header_says(tmp_path, rgb, syntax):
    jfif = encoded(rgb, "JPEG", quality=95)
    adobe = jfif[:2] + b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\x01" + jfif[20:]
    for frame in (jfif, adobe):
        path = compressed_dicom(tmp_path / "x.dcm", rgb, frame, "YBR_FULL_422", syntax)
        assert error_of(read_photo(path).rgb, rgb) < 2


def test_compressed_dicom_is_interleaved_whatever_its_header_says(tmp_path, rgb):
    for frame, syntax in (
        (encoded(rgb, "JPEG", quality=95), pydicom.uid.JPEGBaseline8Bit),
        (encoded(rgb, "JPEG2000", no_jp2=True), pydicom.uid.JPEG2000Lossless),
    ):
        path = compressed_dicom(tmp_path / "x", rgb, frame, "RGB", syntax, PlanarConfiguration=1)
        assert error_of(read_photo(path).rgb, rgb) < 2


def test_lossless_jpeg_that_holds_ybr(tmp_path):
    dataset = pydicom.dcmread(PYDICOM_SAMPLES / "SC_rgb_jpeg_gdcm.dcm")
    dataset.PhotometricInterpretation = "YBR_FULL"
    dataset.save_as(tmp_path / "x.dcm")
    stored = read_photo(PYDICOM_SAMPLES / "SC_rgb_jpeg_gdcm.dcm").rgb
    expected = cv2.cvtColor(stored[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    assert error_of(read_photo(tmp_path / "x.dcm").rgb, expected) < 1


def test_dicom_that_cannot_be_shown_says_why(tmp_path, rgb):
    signed = -rgb[..., 0].astype(np.int16)
    causes = {
        save_dicom(tmp_path / "a", rgb, PhotometricInterpretation="HSV"): "colours are HSV",
        save_dicom(tmp_path / "b", signed, PhotometricInterpretation="MONOCHROME1"): "negative",
        PYDICOM_SAMPLES / "JPGExtended.dcm": "install pylibjpeg",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_photo(path)


@pytest.mark.parametrize(("of_image", "side"), [("", "R"), ("U", "R"), ("L", "L"), ("B", None)])
def test_the_images_side_comes_before_that_of_its_series(tmp_path, rgb, of_image, side):
    tags = {"ImageLaterality": of_image, "Laterality": "R", "PixelSpacing": ["1e999"] * 2}
    photo = read_photo(save_dicom(tmp_path / "x.dcm", rgb, **tags))
    assert (photo.laterality, photo.pixel_spacing_mm) == (side, None)


def test_a_preview_is_never_taken_for_the_photograph(tmp_path, rgb):
    def tiff(*pages):
        with tifffile.TiffWriter(tmp_path / "x.tif") as writer:
            for page in pages:
                writer.write(page, subfiletype=int(page is not rgb))
        return tmp_path / "x.tif"

    assert np.array_equal(read_photo(tiff(rgb, rgb[::4, ::4])).rgb, rgb)
    with pytest.raises(InputError, match="preview"):
        read_photo(tiff(rgb[::4, ::4], rgb))
    with pytest.raises(InputError, match="several"):
        read_photo(tiff(rgb, rgb[::4, ::4], rgb))


def test_several_pictures_in_one_file_are_refused(tmp_path, rgb):
    pages = save(tmp_path / "x.tif", rgb, save_all=True, append_images=[Image.fromarray(rgb)])
    frames = save_dicom(tmp_path / "x.dcm", np.stack([rgb[..., 0]] * 2))
    for path in (pages, frames):
        with pytest.raises(InputError, match="several"):
            read_photo(path)


@pytest.mark.parametrize("side", [13_000, 32_000])
def test_a_header_that_claims_too_many_pixels_names_the_limit(tmp_path, rgb, side):
    data = bytearray(save(tmp_path / "x.png", rgb).read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "x.png").write_bytes(data)
    for path in (tmp_path / "x.png", save_dicom(tmp_path / "x.dcm", rgb, Rows=side, Columns=side)):
        with pytest.raises(InputError, match="limit of 150 megapixels"):
            read_photo(path)


@pytest.fixture(scope="module")
def encodings(tmp_path_factory, rgb):
    folder = tmp_path_factory.mktemp("encodings")
    paths = [
        save(folder / f"x.{kind}", rgb) for kind in ("jpg", "png", "tif", "bmp", "webp", "gif")
    ]
    pillow_heif.from_pillow(Image.fromarray(rgb)).save(folder / "x.heic")
    paths += [folder / "x.heic", save_dicom(folder / "x.dcm", rgb)]
    return folder / "damaged", [path.read_bytes() for path in paths]


@given(share=st.floats(0, 0.9))
def test_a_truncated_file_is_always_an_input_error(encodings, share):
    path, contents = encodings
    for content in contents:
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError):
            read_photo(path)


@pytest.mark.filterwarnings("ignore")
@given(damage=st.dictionaries(st.integers(0, 600), st.integers(0, 255), min_size=1, max_size=6))
def test_a_damaged_header_gives_pixels_or_an_input_error(encodings, damage):
    path, contents = encodings
    for content in contents:
        path.write_bytes(
            bytes(damage.get(i, b) for i, b in enumerate(content[:601])) + content[601:]
        )
        with contextlib.suppress(InputError):
            assert read_photo(path).rgb.shape[2] == 3

"""The one table of elements, of GStreamer, Neat, DeepStream and DL Streamer, and what each becomes.

The first row with a pattern that matches is used. Whose hardware an element was written for does not matter: x264enc
and nvv4l2h264enc are both an `encode`, which the planner places on the chosen chip.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from neatviz.importers.gstreamer import filters, inference, joins, sources
from neatviz.importers.gstreamer.site import Carried, Site

_SIZE, _FORMAT = ("width", "height", "keeps_shape"), ("format", "prefers_yuv")
_ALL = (*_SIZE, *_FORMAT, "fps", "codec")
_AUDIO = {"is_audio": True}


@dataclass(frozen=True)
class ElementRow:
    patterns: str
    starts: Callable[[Site], Carried] | None = None  # a source
    each: Callable[[Site, Carried], Carried] | None = None  # called for each stream on its link
    joins: Callable[[Site, list[Carried]], list[Carried]] | None = None  # called once, for all of them
    meets: tuple[str, ...] = ()  # the fields of later caps that it can meet. The rest bind what is before it
    asks: Mapping[str, Any] = field(default_factory=dict)  # of what is before it
    facts: Mapping[str, Any] = field(default_factory=dict)  # for its function


def _coded(codec: str, patterns: str, in_kilobits: str, in_bits: str) -> tuple[ElementRow, ...]:
    """A codec's decoders, parsers and depayloaders, and its encoders by the unit of their bit rate."""
    words, asks = patterns.split(), {"codec": codec}
    decoders = " ".join(f"*{word}dec *{word}sldec avdec_{word}" for word in words)
    wrappers = " ".join(f"{word}parse rtp{word}depay rtp{word}pay" for word in words)
    return (
        ElementRow(decoders, each=filters.decode, asks=asks),
        ElementRow(wrappers, each=filters.nothing, asks=asks),
        _encoder(in_bits, codec=codec, in_bits=True),
        _encoder(in_kilobits, codec=codec),
    )


def _encoder(patterns: str, **facts: Any) -> ElementRow:
    meets = (*_FORMAT, "codec")
    return ElementRow(patterns, each=filters.encode, meets=meets, asks={"prefers_yuv": True}, facts=facts)


# fmt: off
TABLE = (
    # Sources
    ElementRow("videotestsrc gltestsrc nvvideotestsrc", sources.camera, facts={"size": (320, 240)}),
    ElementRow("v4l2src libcamerasrc nvarguscamerasrc nvv4l2camerasrc autovideosrc avfvideosrc ksvideosrc "
               "mfvideosrc rpicamsrc pipewiresrc aravissrc pylonsrc ximagesrc", sources.camera),
    ElementRow("rtspsrc", sources.network, facts={"jitter_ms": 2000}),
    ElementRow("udpsrc tcpclientsrc tcpserversrc srtsrc rtmpsrc rtmp2src souphttpsrc", sources.network,
               facts={"jitter_ms": 0}),
    ElementRow("filesrc multifilesrc splitmuxsrc", sources.file),
    ElementRow("urisourcebin", sources.by_uri),
    ElementRow("uridecodebin uridecodebin3 nvurisrcbin playbin playbin3", sources.by_uri, facts={"decodes": True}),
    ElementRow("appsrc shmsrc simaaisrc", sources.pushed),
    ElementRow("fakesrc fdsrc", sources.pushed, facts={"is_bytes": True}),
    ElementRow("audiotestsrc alsasrc pulsesrc autoaudiosrc", sources.sound),
    # Codecs and containers
    *_coded("h264", "h264", "x264enc *h264enc *h264lpenc", "nvv4l2h264enc openh264enc omxh264enc mpph264enc"),
    *_coded("h265", "h265", "x265enc *h265enc *h265lpenc", "nvv4l2h265enc omxh265enc mpph265enc"),
    *_coded("av1", "av1", "*av1enc", "nvv4l2av1enc rav1enc"),
    *_coded("mjpeg", "jpeg mjpeg", "*jpegenc", "avenc_mjpeg"),
    _encoder("neatencoder simaaiencoder"),
    ElementRow("decodebin decodebin3 nvv4l2decoder vaapidecodebin mppvideodec neatdecoder simaaidecoder pngdec",
               each=filters.decode),
    ElementRow("*vp8dec *vp9dec theoradec *mpeg2dec avdec_mpeg*", each=filters.decode, facts={"is_foreign": True}),
    ElementRow("wavparse", each=filters.nothing, asks=_AUDIO),
    ElementRow("nvstreamdemux streamiddemux", joins=joins.side_by_side, facts={"parts_streams": True}),
    ElementRow("qtdemux matroskademux tsdemux avidemux flvdemux oggdemux multipartdemux parsebin typefind "
               "rtp*depay rtp*pay", each=filters.nothing),
    ElementRow("rtpjitterbuffer", each=filters.smooth_arrival),
    ElementRow("mp4mux qtmux matroskamux webmmux mpegtsmux flvmux avimux oggmux multipartmux",
               joins=joins.side_by_side),
    # Pictures
    ElementRow("capsfilter", each=filters.meet_caps),
    ElementRow("videoconvert autovideoconvert glcolorconvert cudaconvert", each=filters.convert, meets=_FORMAT,
               facts={"converts": True}),
    ElementRow("videoscale glcolorscale cudascale", each=filters.convert, meets=_SIZE, facts={"scales": True}),
    ElementRow("videoconvertscale nvvideoconvert nvvidconv vaapipostproc vapostproc v4l2convert cudaconvertscale",
               each=filters.convert, meets=(*_SIZE, *_FORMAT), facts={"scales": True, "converts": True}),
    ElementRow("videorate", each=filters.rate, meets=("fps",)),
    ElementRow("videocrop videoflip", each=filters.crop_or_turn, meets=_SIZE),
    # Sound
    ElementRow("audioconvert", each=filters.nothing, asks=_AUDIO),
    ElementRow("audioresample", each=filters.resample, meets=("sample_rate",), asks=_AUDIO),
    ElementRow("mulawenc", each=filters.as_op, asks=_AUDIO, facts={"op": "g711_encode", "law": "mu"}),
    ElementRow("alawenc", each=filters.as_op, asks=_AUDIO, facts={"op": "g711_encode", "law": "a"}),
    ElementRow("mulawdec alawdec", each=filters.as_op, asks=_AUDIO, facts={"op": "g711_decode"}),
    # Branches and joins
    ElementRow("queue queue2", each=filters.queue),
    ElementRow("identity", each=filters.identity),
    ElementRow("tee imagefreeze progressreport watchdog gvafpscounter nvegltransform", each=filters.nothing),
    ElementRow("nvstreammux", joins=joins.batch, meets=_SIZE, facts={"gathers_streams": True}),
    ElementRow("funnel", joins=joins.side_by_side, facts={"gathers_streams": True}),
    ElementRow("nvmultistreamtiler", joins=joins.compose, meets=_SIZE, facts={"joins_streams": True}),
    ElementRow("*compositor videomixer glvideomixer", joins=joins.compose, meets=_ALL),
    # Networks. The planner inserts the conversions on both sides of one, so their elements need no stage.
    ElementRow("nvinfer nvinferserver", each=inference.infer),
    ElementRow("gvadetect", each=inference.infer, facts={"finds_boxes": True}),
    ElementRow("gvaclassify gvainference", each=inference.infer, facts={"finds_boxes": False}),
    ElementRow("neatprocessmla simaaiprocessmla", each=inference.accelerate, meets=_ALL),
    ElementRow("neatprocesscvu simaaiprocesscvu neatdetess neatdequant nvdspreprocess", each=filters.nothing),
    ElementRow("neatboxdecode neatobjectdecode simaaiboxdecode", each=inference.decode_boxes),
    ElementRow("nvtracker gvatrack", each=inference.track),
    ElementRow("nvdsosd gvawatermark neatrender simaai-overlay*", each=inference.draw),
    ElementRow("nvmsgconv gvametaconvert gvametaaggregate", each=filters.nothing),
    ElementRow("nvmsgbroker gvametapublish", each=inference.publish),
    # Sinks
    ElementRow("rtspclientsink nvrtspoutsinkbin webrtcsink", joins=joins.send, facts={"encodes": True}),
    ElementRow("filesink multifilesink splitmuxsink udpsink multiudpsink tcpserversink tcpclientsink rtmpsink "
               "rtmp2sink srtsink hlssink hlssink2", joins=joins.send),
    ElementRow("fakesink fakevideosink appsink shmsink fdsink autovideosink fpsdisplaysink ximagesink xvimagesink "
               "glimagesink gtksink waylandsink kmssink d3d*videosink osxvideosink vaapisink nveglglessink "
               "nv3dsink nvoverlaysink nvdrmvideosink", joins=joins.take),
    ElementRow("autoaudiosink alsasink pulsesink fakeaudiosink", joins=joins.take, asks=_AUDIO),
)
# fmt: on
UNKNOWN = ElementRow("*", meets=("codec", "prefers_yuv"))


def find_row(factory: str) -> ElementRow:
    name = factory.lower()
    return next(
        (row for row in TABLE if any(fnmatchcase(name, each) for each in row.patterns.split())), UNKNOWN
    )

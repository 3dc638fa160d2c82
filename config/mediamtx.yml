# MediaMTX as camchain's relay: RTSP, WebRTC and HLS from the loopback devices. It is written for
# MediaMTX 1.17 and started by camchain-relay; docs/remote.md says how to open it to a network.

authMethod: internal
authInternalUsers:
  # The encoder, which must stay first. No password has this hash: camchain-relay replaces it with
  # a new secret at each start. An address would not do, as a proxy or a tunnel has the same one.
  - user: encoder
    pass: sha256:AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=
    ips: [127.0.0.1]
    permissions: [{action: publish}]

  # The viewer, which must stay second. camchain-relay replaces this hash with the password in
  # /var/lib/camchain-relay/password. An entry without a password, even for 127.0.0.1 alone, would
  # let every web page that is opened on this machine watch.
  - user: viewer
    pass: sha256:VIEWERAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=
    permissions: [{action: read}]

rtsp: true
rtspAddress: 127.0.0.1:8554
rtspTransports: [tcp]

hls: true
hlsAddress: 127.0.0.1:8888
hlsAllowOrigins: []
hlsMuxerCloseAfter: 15s

webrtc: true
webrtcAddress: 127.0.0.1:8889
webrtcAllowOrigins: []
webrtcLocalUDPAddress: 127.0.0.1:8189
# The addresses that a browser is told to send to. No STUN server is asked for more.
webrtcIPsFromInterfaces: false
webrtcAdditionalHosts: [127.0.0.1]
webrtcICEServers2: []

api: false
metrics: false
playback: false
pprof: false
rtmp: false
srt: false
# camchain-relay turns MoQ off too. MediaMTX before 1.19 would refuse that setting here.

pathDefaults:
  overridePublisher: false
  runOnDemandRestart: true
  runOnDemandStartTimeout: 30s
  runOnDemandCloseAfter: 5s

# An encoder reads its device only while somebody watches, so a camera with on_demand can rest.
paths:
  camchain0:
    runOnDemand: camchain-encode /dev/camchain0
  camchain1:
    runOnDemand: camchain-encode /dev/camchain1

package io.nvmeof.target.spec;

import io.nvmeof.rdma.EthernetPort;
import io.nvmeof.rdma.MacAddress;
import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The text form of a RoCEv1 {@link Endpoint}. The interface is always one of this machine's. */
final class RoceV1Url {
    private static final String PREFIX = "roce1://";
    private static final String FORM = PREFIX + "INTERFACE[:PORT][/MAC][?vlan=ID]";
    private static final Pattern URL = Pattern.compile(
            PREFIX + "(?<interface>[^:/?]+)(?::(?<port>\\d{1,9}))?(?:/(?<mac>[^?]+)?)?(?:\\?vlan=(?<vlan>\\d{1,9}))?",
            Pattern.CASE_INSENSITIVE);

    private RoceV1Url() {}

    static boolean isOne(String url) {
        return url.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
    }

    static Endpoint parse(String url) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + Printable.of(url) + "' is not " + FORM);
        }
        String port = parts.group("port");
        String mac = parts.group("mac");
        String vlan = parts.group("vlan");
        return new Endpoint(
                Transport.RDMA,
                mac == null
                        ? InetAddress.ofLiteral("::")
                        : MacAddress.parse(mac).gid().toInetAddress(),
                port == null ? Endpoint.DEFAULT_PORT : Integer.parseInt(port),
                new EthernetPort(
                        parts.group("interface"),
                        vlan == null ? OptionalInt.empty() : OptionalInt.of(Integer.parseInt(vlan))));
    }

    static String format(EthernetPort ethernet, int port, Optional<MacAddress> mac) {
        return PREFIX
                + ethernet.interfaceName()
                + (port == Endpoint.DEFAULT_PORT ? "" : ":" + port)
                + mac.map(address -> "/" + address).orElse("")
                + (ethernet.vlan().isPresent() ? "?vlan=" + ethernet.vlan().getAsInt() : "");
    }
}

package io.nvmeof.target.spec;

import io.nvmeof.rdma.EthernetPort;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.MacAddress;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a target listens. A listener takes port zero to mean any free port.
 *
 * @param ethernet for RoCEv1 only, the local interface; the address is then the target's GID, or for a listener
 *     perhaps the wildcard
 * @param isDualStack whether a TCP listener on the IPv6 wildcard takes IPv4 hosts too
 */
public record Endpoint(
        Transport transport,
        InetAddress address,
        int port,
        @Nullable EthernetPort ethernet,
        boolean isDualStack) {
    public static final int DEFAULT_PORT = 4420;

    static final int MAX_PORT = 0xFFFF;

    private static final String BOTH_FAMILIES = "*";
    private static final String AUTO = "auto";

    /** Stands for {@link #AUTO}. It is the loopback network's own address, which no listener has. */
    private static final InetAddress SOMEWHERE_ON_LOOPBACK = InetAddress.ofLiteral("127.0.0.0");

    private static final Pattern URL = Pattern.compile(
            "(?<scheme>\\w+)://(?:\\[(?<ipv6>[^]]+)]|(?<host>[^:/\\[\\]\\s]+))(?::(?<port>\\d{1,9}))?/?");

    public Endpoint {
        if (port < 0 || port > MAX_PORT) {
            throw new IllegalArgumentException("a port goes up to " + MAX_PORT + ", not " + port);
        }
        if (ethernet != null && transport != Transport.RDMA) {
            throw new IllegalArgumentException("only RDMA runs on raw Ethernet");
        }
        if (isDualStack && transport != Transport.TCP) {
            throw new IllegalArgumentException("only TCP listens on *; use rdma://0.0.0.0, rdma://[::] or both");
        }
    }

    /** An endpoint of one address family. */
    public Endpoint(Transport transport, InetAddress address, int port, @Nullable EthernetPort ethernet) {
        this(transport, address, port, ethernet, false);
    }

    /** An endpoint on an IP network. */
    public Endpoint(Transport transport, InetAddress address, int port) {
        this(transport, address, port, null);
    }

    /**
     * Parses {@code rdma://ADDRESS[:PORT]} or {@code tcp://ADDRESS[:PORT]}, with IPv6 in brackets, or
     * {@code roce1://INTERFACE[:PORT][/MAC][?vlan=ID]}. Looks up a host name. {@code tcp://*} is every address of
     * both families.
     *
     * @throws IllegalArgumentException with a message for the user
     */
    public static Endpoint parse(String url) {
        if (RoceV1Url.isOne(url)) {
            return RoceV1Url.parse(url);
        }
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + Printable.of(url)
                    + "' is not rdma://ADDRESS[:PORT] or tcp://ADDRESS[:PORT], with an IPv6 address in brackets");
        }
        Transport transport = parseTransport(parts.group("scheme"));
        boolean dualStack = BOTH_FAMILIES.equals(parts.group("host"));
        String ipv6 = dualStack ? "::" : parts.group("ipv6");
        InetAddress address = ipv6 == null ? resolve(parts.group("host")) : parseIpv6(ipv6);
        String port = parts.group("port");
        return new Endpoint(transport, address, port == null ? DEFAULT_PORT : Integer.parseInt(port), null, dualStack);
    }

    /** Also takes {@code rdma://auto} and {@code tcp://auto}, for {@link #auto}. */
    public static Endpoint parseListener(String url) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches() || !AUTO.equalsIgnoreCase(parts.group("host")) || RoceV1Url.isOne(url)) {
            return parse(url);
        }
        if (parts.group("port") != null) {
            throw new IllegalArgumentException("'auto' chooses the port number too; leave it out");
        }
        return auto(parseTransport(parts.group("scheme")));
    }

    /** Asks a listener for a place on loopback where nothing else listens. No host can connect to it. */
    public static Endpoint auto(Transport transport) {
        return new Endpoint(transport, SOMEWHERE_ON_LOOPBACK, 0);
    }

    /** Whether it is {@link #auto}, and so no place yet. */
    public boolean isAuto() {
        return port == 0 && address.equals(SOMEWHERE_ON_LOOPBACK);
    }

    /** The address in its shortest form, with no brackets and no IPv6 scope. */
    public String addressText() {
        return Gid.of(address).toString();
    }

    public Endpoint withPort(int newPort) {
        return new Endpoint(transport, address, newPort, ethernet, isDualStack);
    }

    public Endpoint withAddress(InetAddress newAddress) {
        return new Endpoint(transport, newAddress, port, ethernet);
    }

    public boolean isRoceV1() {
        return ethernet != null;
    }

    /** Unlike {@link InetAddress}, this tells one link-local address on two interfaces apart. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Endpoint that
                && transport == that.transport
                && address.equals(that.address)
                && scopeId() == that.scopeId()
                && port == that.port
                && Objects.equals(ethernet, that.ethernet)
                && isDualStack == that.isDualStack;
    }

    @Override
    public int hashCode() {
        return Objects.hash(transport, address, port, ethernet);
    }

    @Override
    public String toString() {
        if (ethernet != null) {
            return RoceV1Url.format(ethernet, port, MacAddress.of(Gid.of(address)));
        }
        return transport.scheme() + "://" + (isAuto() ? AUTO : hostText() + ":" + port);
    }

    /** With the interface of a link-local address, without which it could not be used again. */
    private String hostText() {
        if (isDualStack) {
            return BOTH_FAMILIES;
        }
        String scope = address.isLinkLocalAddress() ? address.getHostAddress().replaceFirst("^[^%]*", "") : "";
        return address instanceof Inet6Address ? "[" + addressText() + scope + "]" : addressText();
    }

    private int scopeId() {
        return address instanceof Inet6Address ipv6 && ipv6.isLinkLocalAddress() ? ipv6.getScopeId() : 0;
    }

    private static Transport parseTransport(String scheme) {
        for (Transport transport : Transport.values()) {
            if (transport.scheme().equalsIgnoreCase(scheme)) {
                return transport;
            }
        }
        throw new IllegalArgumentException("'" + scheme + "' is not a transport; use rdma://, roce1:// or tcp://");
    }

    private static InetAddress parseIpv6(String literal) {
        try {
            return Inet6Address.ofLiteral(literal);
        } catch (IllegalArgumentException e) {
            String wanted =
                    literal.contains("%") ? "an IPv6 address with an interface that has one" : "an IPv6 address";
            throw new IllegalArgumentException("'" + Printable.of(literal) + "' is not " + wanted, e);
        }
    }

    private static InetAddress resolve(String host) {
        if (AUTO.equalsIgnoreCase(host)) {
            throw new IllegalArgumentException("'auto' is only for a target's ports; name an address");
        }
        // The JDK would take 10.1 for 10.0.0.1, and send 10.0.0.256 to a name server.
        boolean numeric = host.matches("[\\d.]+");
        if (numeric && !host.matches("((25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(25[0-5]|2[0-4]\\d|1?\\d?\\d)")) {
            throw new IllegalArgumentException("'" + host + "' is not an IPv4 address");
        }
        try {
            return InetAddress.getByName(host);
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException("cannot find the address of '" + Printable.of(host) + "'", e);
        }
    }
}

package io.nvmeof.target.app.cli.serve;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.target.app.cli.shared.Output;
import io.nvmeof.target.app.config.ApiConfig;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.app.runtime.ManagedTarget;
import io.nvmeof.target.document.Documents;
import io.nvmeof.target.document.Quantities;
import io.nvmeof.target.server.model.SubsystemConfig;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What {@code serve} prints once hosts can connect. */
final class ServeBanner {
    private static final Pattern SAFE_IN_SHELL = Pattern.compile("[\\w.:@+=/-]+");

    private final PrintWriter out;

    ServeBanner(PrintWriter out) {
        this.out = out;
    }

    /** The command lines are for the first subsystem that each port exports. */
    void print(ManagedTarget target, @Nullable InetSocketAddress api) throws SocketException {
        TargetConfig config = target.config();
        if (config.subsystems().size() == 1) {
            target.namespaces().forEach(this::printNamespace);
        } else {
            out.println(summary(config));
        }
        List<Endpoint> endpoints = target.endpoints();
        for (int i = 0; i < endpoints.size(); i++) {
            int portId = config.ports().get(i).id();
            Optional<SubsystemConfig> first = config.subsystems().stream()
                    .filter(subsystem -> subsystem.isExportedOn(portId))
                    .findFirst();
            if (first.isPresent()) {
                out.println(connectLine(endpoints.get(i), first.get().nqn()));
            }
        }
        if (api != null) {
            out.println("api on http://" + ApiConfig.formatAddress(api));
        }
        String places = endpoints.stream().map(Endpoint::toString).collect(Collectors.joining(" and "));
        out.println(endpoints.isEmpty() ? "ready, with no port to listen on" : "ready on " + places);
        out.flush();
    }

    /** The NQN is the first subsystem's. It is null if there is none, and so is the address of an API that is off. */
    void printJson(ManagedTarget target, @Nullable InetSocketAddress api) throws IOException {
        List<SubsystemConfig> subsystems = target.config().subsystems();
        ObjectNode line = Documents.object()
                .put("nqn", subsystems.isEmpty() ? null : subsystems.getFirst().nqn());
        ArrayNode endpoints = line.putArray("endpoints");
        for (Endpoint endpoint : target.endpoints()) {
            endpoints.add(reachable(endpoint).toString());
        }
        line.put("api", api == null ? null : ApiConfig.formatAddress(api))
                .put("pid", ProcessHandle.current().pid());
        out.println(Output.json(line));
        out.flush();
    }

    void printValid(TargetConfig config) {
        out.println("valid: " + summary(config));
    }

    private void printNamespace(ManagedTarget.Served served) {
        Geometry geometry = served.namespace().volume().geometry();
        Path path = served.config().path();
        out.printf(
                Locale.ROOT,
                "namespace %s: %s, %s in blocks of %d%s%n",
                Integer.toUnsignedString(served.config().nsid()),
                path == null ? "memory" : Printable.of(path.toString()),
                Quantities.formatSize(geometry.sizeBytes()),
                geometry.blockBytes(),
                geometry.readOnly() ? ", read-only" : "");
    }

    static String connectLine(Endpoint endpoint, String nqn) throws SocketException {
        if (endpoint.isRoceV1()) {
            // Soft-RoCE speaks only RoCEv2, so the host to suggest is our own.
            return "nvmeof identify " + quote(endpoint.toString()) + "  # with the host's own interface";
        }
        // The interface that a host must name is its own, which cannot be known here.
        boolean needsInterface = endpoint.address() instanceof Inet6Address ipv6 && ipv6.isLinkLocalAddress();
        String address = reachable(endpoint).addressText() + (needsInterface ? "%INTERFACE" : "");
        return "nvme connect -t " + endpoint.transport().scheme() + " -a " + address + " -s " + endpoint.port() + " -n "
                + quote(nqn) + (needsInterface ? "  # INTERFACE is the host's own on this link" : "");
    }

    private static String summary(TargetConfig config) {
        int namespaces = config.subsystems().stream()
                .mapToInt(subsystem -> subsystem.namespaces().size())
                .sum();
        return count(config.subsystems().size(), "subsystem") + ", " + count(namespaces, "namespace") + ", "
                + count(config.ports().size(), "port");
    }

    private static String count(int number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** A wildcard is no address to connect to, so one of the machine's stands in for it. */
    private static Endpoint reachable(Endpoint endpoint) throws SocketException {
        InetAddress listening = endpoint.address();
        if (!listening.isAnyLocalAddress()) {
            return endpoint;
        }
        InetAddress example = NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> endpoint.isDualStack() || address.getClass() == listening.getClass())
                .filter(address -> !address.isLinkLocalAddress())
                .min(Comparator.comparing(InetAddress::isLoopbackAddress))
                .orElse(listening);
        return new Endpoint(endpoint.transport(), example, endpoint.port());
    }

    /** The line is meant to be pasted into a root shell, where a name must stay a name. */
    private static String quote(String text) {
        return SAFE_IN_SHELL.matcher(text).matches()
                ? text
                : "'" + Printable.of(text).replace("'", "'\\''") + "'";
    }
}

package io.nvmeof.target.app.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.unix.Socket;
import io.nvmeof.target.app.config.ConfigFile;
import io.nvmeof.target.app.config.ConfigStore;
import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.host.Command;
import io.nvmeof.target.host.Controller;
import io.nvmeof.target.host.HostOptions;
import io.nvmeof.target.host.Initiator;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Nqn;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.agrona.DirectBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a host sees of an nvmetcli file, once it has been saved in our own format. The files here are YAML. */
@Timeout(60)
class NvmetcliTest {
    private static final HostOptions HOST = HostOptions.DEFAULT.withoutReconnect();
    private static final String LOOPBACK = "addr: {trtype: tcp, traddr: 127.0.0.1, trsvcid: 0}";
    private static final String PORT_OF_A = "ports: [{portid: 1, subsystems: [a], " + LOOPBACK + "}]\n";
    private static final String OPEN_A = "subsystems: [{nqn: a, attr: {allow_any_host: 1}}]\n";
    private static final UUID ZEROS = new UUID(0, 0);

    @TempDir
    private Path folder;

    private final Initiator initiator = Initiator.open();
    private ManagedTarget target;

    @AfterEach
    void stop() throws IOException {
        initiator.close();
        if (target != null) {
            target.close();
        }
    }

    @Test
    void aTcpPortOnTheIpv6WildcardTakesIpv4Hosts() throws IOException {
        assumeTrue(Socket.isIPv6Preferred());
        serve(OPEN_A + PORT_OF_A.replace("127.0.0.1", "'::'"));
        Endpoint ipv4 = Endpoint.parse("tcp://127.0.0.1:" + endpoint().port());

        assertThat(initiator.connect(ipv4, "a", HOST).info().subsystemNqn()).isEqualTo("a");
        assertThat(initiator.discover(ipv4, HOST).getLast().address()).isEqualTo("127.0.0.1");
        assertThat(initiator
                        .discover(ipv4.withAddress(InetAddress.ofLiteral("::1")), HOST)
                        .getLast()
                        .address())
                .isEqualTo("::1");
    }

    @ParameterizedTest
    @CsvSource({
        "tcp, ::, 0.0.0.0, tcp://[::]:4420",
        "rdma, ::, ::1, rdma://[::]:4420",
        "tcp, fe80::1%1, fe80::1%2, tcp://[fe80::1%1]:4420"
    })
    void portsOfOneNumberStayApart(String transport, String first, String second, String url) throws IOException {
        String port = "{portid: %d, subsystems: [a], addr: {trtype: " + transport + ", traddr: '%s', trsvcid: 4420}}";
        ConfigFile file = read(OPEN_A + "ports: [" + port.formatted(1, first) + ", " + port.formatted(2, second) + "]");

        assertThat(file.config().port(1).endpoint()).hasToString(url);
    }

    @Test
    void aPortListsOnlyItself() throws IOException {
        serve("""
            subsystems: [{nqn: a, attr: {allow_any_host: 1}}, {nqn: b, attr: {allow_any_host: 1}}]
            ports: [{portid: 65535, subsystems: [a], %s}, {portid: 0, subsystems: [a, b], %<s}]
            """.formatted(LOOPBACK));

        assertThat(initiator.discover(endpoint(), HOST))
                .extracting(DiscoveryEntry::subtype, DiscoveryEntry::portId, DiscoveryEntry::nqn)
                .containsExactly(tuple(3, 65535, Nqn.DISCOVERY), tuple(2, 65535, "a"));
    }

    @ParameterizedTest
    @ValueSource(longs = {4420, 0x8000_0000L, 0xFFFF_FFFEL})
    void aHighNamespaceIdIsServed(long nsid) throws IOException {
        serveNamespaces(namespace(nsid, "") + ", " + namespace(3, ""));
        Controller controller = connect(HOST);

        assertThat(controller.namespaces()).extracting(each -> each.id()).containsExactly(3, (int) nsid);
        assertThat(controller.namespace((int) nsid).info().sizeBytes()).isEqualTo(8192);
        assertThat(identify(controller).getInt(516)).isEqualTo((int) nsid);
        assertThat(identify(controller).getInt(540)).isEqualTo(1024);
    }

    @Test
    void identifiersOfZerosAreNotShown() throws IOException {
        UUID uuid = new UUID(1, 2);
        serveNamespaces(String.join(
                ", ",
                namespace(1, ", uuid: " + uuid + ", nguid: " + ZEROS),
                namespace(2, ", uuid: " + ZEROS + ", nguid: " + uuid),
                namespace(3, ", uuid: " + ZEROS)));

        assertThat(connect(HOST).namespaces())
                .extracting(each -> each.info().uuid(), each -> each.info().nguid())
                .containsExactly(
                        tuple(uuid.toString(), ""), tuple("", uuid.toString().replace("-", "")), tuple("", ""));
    }

    @Test
    void aControllerHasTheFilesNamesAndQueues() throws IOException {
        serve(PORT_OF_A + """
            subsystems:
            - nqn: a
              attr: {allow_any_host: 1, serial: s1, firmware: 6.12.0-1, ieee_oui: "0x0a1b2c", vendor_id: "0x1af4",
                subsys_vendor_id: "0x8086", qid_max: 2}
            """);
        Controller controller = connect(HOST.withIoQueues(4));

        assertThat(controller.info())
                .extracting("serialNumber", "model", "firmware")
                .containsExactly("s1", "Linux", "6.12.0-1");
        assertThat(identify(controller).getInt(0)).isEqualTo(0x8086_1af4);
        assertThat(identify(controller).getInt(73) & 0xFF_FFFF).isEqualTo(0x0a1b2c);
        assertThat(controller.ioQueues()).hasSize(2);
    }

    @Test
    void controllerIdsStayInTheirRangeUntilItIsFull() throws IOException {
        serve(PORT_OF_A + "subsystems: [{nqn: a, attr: {allow_any_host: 1, cntlid_min: 100, cntlid_max: 101}}]");

        assertThat(connect(HOST).info().controllerId()).isEqualTo(100);
        assertThat(connect(HOST).info().controllerId()).isEqualTo(101);
        assertThatThrownBy(() -> connect(HOST)).hasMessageContaining("Controller Busy");
        target.disconnect(controller -> controller.id() == 101);
        assertThat(connect(HOST).info().controllerId()).isEqualTo(101);
    }

    @Test
    void aListOfHostsOutweighsAllowAnyHost() throws IOException {
        serve(PORT_OF_A + "subsystems: [{nqn: a, allowed_hosts: [friend], attr: {allow_any_host: 1}}]");

        assertThatThrownBy(() -> connect(HOST)).hasMessageContaining("does not let the host");
        assertThat(connect(HOST.withHostNqn("friend")).info().subsystemNqn()).isEqualTo("a");
    }

    @Test
    void aPortsParametersBecomeLimits() throws IOException {
        serve(OPEN_A + PORT_OF_A.replace("portid", "param: {inline_data_size: 8192, max_queue_size: 64}, portid"));

        assertThat(connect(HOST).info())
                .extracting("inCapsuleBytes", "maxQueueDepth")
                .containsExactly(8192, 63);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {portid: 2, subsystems: [], addr: {trtype: tcp, traddr: 198.51.100.1, trsvcid: 4420}}
        {portid: 2, subsystems: [], addr: {trtype: "", traddr: "", trsvcid: ""}}
        {portid: 2, subsystems: [a], addr: {trtype: tcp, traddr: 127.0.0.1, trsvcid: 0, treq: required}}
        {portid: 2, subsystems: [a], LOOPBACK, ana_groups: [{grpid: 2}]}
        {portid: 2, subsystems: [a], LOOPBACK, referrals: [{name: r, enable: 1, addr: {trtype: tcp, traddr: 0.0.0.0}}]}
        {portid: 2, subsystems: [a], LOOPBACK, referrals: [{name: r, enable: 1, addr: {trtype: tcp, traddr: ""}}]}
        """)
    void aPortThatLinuxTakesIsNoObstacle(String port) throws IOException {
        serve(OPEN_A + "ports: [" + port.replace("LOOPBACK", LOOPBACK) + "]");

        assertThat(target.endpoints()).hasSize(port.contains("[a]") ? 1 : 0);
    }

    @Test
    void anAttributeThatLinuxRefusesIsSkippedWithAWarning() throws IOException {
        ConfigFile file = read("subsystems: [{nqn: a, attr: {serial: " + "9".repeat(21) + ", cntlid_min: 0}}]");

        assertThat(file.warnings()).singleElement().asString().contains("attr.serial", "skipped", "1 more");
        assertThat(file.config().subsystem("a").serial()).isNull();
    }

    @Test
    void defaultsGetNoWarning() throws IOException {
        ConfigFile file = read("""
            discovery: {nqn: nqn.2014-08.org.nvmexpress.discovery}
            hosts: [{nqn: h, dhchap: {key: "", ctrl_key: "", hash: hmac(sha256), dhgroup: "null"}}]
            subsystems:
            - nqn: a
              allowed_hosts: [h]
              attr: {allow_any_host: 0, cntlid_max: 65519, cntlid_min: 1, firmware: 6.14.0-2, ieee_oui: "0x000000",
                model: Linux, pi_enable: 0, qid_max: 128, serial: 8d2f0c41b7a9e356, subsys_vendor_id: "0x0",
                vendor_id: "0x0", version: "2.1"}
              passthru: [{admin_timeout: 0, clear_ids: 0, device: {path: (null)}, enable: 0, io_timeout: 0}]
              namespaces:
              - {nsid: 1, enable: 1, ana: {grpid: 1}, ana_grpid: 1, resv: {enable: 0}, device: {path: x}}
              - {nsid: 2, enable: 0, device: {path: (null)}}
            - {nqn: b, attr: {version: "1.3"}}
            ports:
            - portid: 1
              subsystems: [a]
              addr: {adrfam: ipv4, traddr: 127.0.0.1, treq: not specified, trsvcid: 4420, trtype: tcp, tsas: none}
              param: {inline_data_size: 16384, max_queue_size: 1024, pi_enable: 0}
            - portid: 2
              subsystems: [a]
              addr: {adrfam: ipv4, traddr: 127.0.0.1, trsvcid: 4420, trtype: rdma, tsas: connected}
              param: {inline_data_size: 4096, max_queue_size: 128, pi_enable: 0}
            """);

        assertThat(file.warnings()).isEmpty();
        assertThat(file.config().ports()).hasSize(2);
    }

    private ConfigFile read(String text) throws IOException {
        return ConfigFile.read(Files.writeString(folder.resolve("nvmet.yaml"), text), List.of());
    }

    private void serve(String text) throws IOException {
        TargetConfig config = read(text).config();
        Path saved = folder.resolve("saved.yaml");
        new ConfigStore(saved, null).save(config, false);
        assertThat(ConfigFile.read(saved, List.of()).config()).isEqualTo(config);
        target = ManagedTarget.open(config);
        target.start();
    }

    private void serveNamespaces(String namespaces) throws IOException {
        serve(PORT_OF_A + "subsystems: [{nqn: a, attr: {allow_any_host: 1}, namespaces: [" + namespaces + "]}]");
    }

    private String namespace(long nsid, String moreOfDevice) throws IOException {
        Path image = Files.write(folder.resolve(nsid + ".img"), new byte[8192]);
        return "{nsid: '%d', enable: 1, device: {path: %s%s}}".formatted(nsid, image, moreOfDevice);
    }

    private Endpoint endpoint() {
        return target.endpoints().getFirst();
    }

    private Controller connect(HostOptions options) throws IOException {
        return initiator.connect(endpoint(), "a", options);
    }

    private static DirectBuffer identify(Controller controller) {
        Command command = new Command().identify(Cns.CONTROLLER, 0);
        return controller.adminQueue().executeAsync(command).join().dataBuffer();
    }
}

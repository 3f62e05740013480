package io.nvmeof.target.app.api.page;

import static io.nvmeof.target.app.api.page.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

class ConnectPageTest extends PageCase {
    @Test
    void eachSubsystemAndHostHasItsLineWhichIsCopiedOverPlainHttp() throws IOException {
        serve(API + """
            ports: ["tcp://127.0.0.1:0"]
            subsystems: [{nqn: open}, {nqn: "it's  closed", allowed-hosts: ["%s", "%s"]}]
            """.formatted(ALICE, BOB));
        browser.open(URI.create("http://" + Browser.REMOTE_NAME + ":" + page().getPort()));
        assertThat(browser.run("return isSecureContext")).isEqualTo(false);
        String start = "nvme connect -t tcp -a 127.0.0.1 -s "
                + target.endpoints().getFirst().port();
        browser.awaitText("#connect", start + " -n open");

        browser.choose("#connect [name=subsystem]", "it");
        browser.choose("#connect [name=host]", BOB);
        browser.awaitText("#connect code", BOB);
        browser.press("#connect", "Copy");

        browser.press("#ports", "Add port…");
        browser.keys(Keys.chord(Keys.CONTROL, "v"));
        eventually(() -> assertThat((String) browser.run("return document.activeElement.value"))
                .isEqualTo(browser.text("#connect code"))
                .startsWith(start + " -n 'it'\\''s  closed' --hostnqn " + BOB));
    }

    @Test
    void aLinkOnAnotherSiteOpensThePage() throws IOException {
        serve(API + USUAL);
        browser.open(URI.create("http://" + Browser.REMOTE_NAME + ":" + page().getPort() + "/page/dom.js"));
        browser.run(
                "document.body.prepend(Object.assign(document.createElement('a'), {href: arguments[0], text: 'go'}))",
                page().toString());
        browser.click("a");
        browser.awaitText("#subsystems", DISK);
    }
}

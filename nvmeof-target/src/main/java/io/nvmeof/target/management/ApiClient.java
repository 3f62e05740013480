package io.nvmeof.target.management;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.nvmeof.target.config.ApiConfig;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Sends requests to a target's API, never through a proxy. */
public final class ApiClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration REPLY_TIMEOUT = Duration.ofMinutes(2);
    private static final int FIRST_FAILURE_STATUS = 300;

    private final JsonMapper json = new JsonMapper();
    private final String address;
    private final @Nullable Token token;

    public ApiClient(InetSocketAddress address, @Nullable Token token) {
        this.address = ApiConfig.formatAddress(address);
        this.token = token;
    }

    /** Returns the reply, or throws with a message for the user. */
    public JsonNode send(String method, String path, JsonNode body) throws IOException, InterruptedException {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create("http://" + address + path)).timeout(REPLY_TIMEOUT);
        if (body.isEmpty()) {
            request.method(method, HttpRequest.BodyPublishers.noBody());
        } else {
            request.header("Content-Type", "application/json")
                    .method(method, HttpRequest.BodyPublishers.ofByteArray(json.writeValueAsBytes(body)));
        }
        if (token != null) {
            request.header("Authorization", token.header());
        }
        HttpResponse<byte[]> response = exchange(request.build());
        try {
            JsonNode reply = json.readTree(response.body());
            if (response.statusCode() >= FIRST_FAILURE_STATUS) {
                throw new IOException(
                        reply.path("error").asText(address + " answered with status " + response.statusCode()));
            }
            return reply;
        } catch (JsonProcessingException notJson) {
            throw new IOException("what listens on " + address + " is not nvmeof's API", notJson);
        }
    }

    private HttpResponse<byte[]> exchange(HttpRequest request) throws IOException, InterruptedException {
        try (HttpClient client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .connectTimeout(CONNECT_TIMEOUT)
                .build()) {
            return client.send(request, HttpResponse.BodyHandlers.ofByteArray());
        } catch (ConnectException refused) {
            throw new IOException("no API answers on " + address + "; start the target with --api " + address, refused);
        } catch (HttpTimeoutException silent) {
            throw new IOException(address + " did not answer in time; a change may still take effect", silent);
        } catch (IOException broken) {
            throw new IOException("no reply from an API on " + address + ": " + broken.getMessage(), broken);
        }
    }
}

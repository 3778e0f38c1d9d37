package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import shop.OrdersApi.Response;

class RateLimitTest {
    private final OrdersApi api = new OrdersApi(
            Set.of("alice", "bob", "trial"),
            new RateLimiter(Map.of("trial", 5), Clock.fixed(Instant.EPOCH, ZoneOffset.UTC)));

    /** 连续发送多次请求，返回最后一次的响应。 */
    private Response send(String key, int times) {
        for (int sent = 1; sent < times; sent++) {
            api.getOrders(key);
        }
        return api.getOrders(key);
    }

    // covers: AC-1
    @Test
    void requestWithinTheLimitIsServed() {
        assertEquals(200, send("alice", 100).status());
    }

    // covers: AC-2
    @Test
    void firstRequestOverTheLimitIsRefused() {
        Response response = send("alice", 101);
        assertEquals(429, response.status());
        assertEquals("60", response.headers().get("Retry-After"));
    }

    @Test
    @Tag("AC-3")
    void keysAreCountedApart() {
        assertEquals(429, send("alice", 101).status());
        assertEquals(200, send("bob", 1).status());
    }

    @Test
    @DisplayName("AC-4 另设的限额优先于默认限额")
    void overrideReplacesTheDefault() {
        assertEquals(200, send("trial", 5).status());
        assertEquals(429, send("trial", 1).status());
    }

    // covers: AC-5
    @Test
    void requestWithNoKeyIsUnauthorised() {
        assertEquals(401, api.getOrders(null).status());
    }
}

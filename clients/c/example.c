/* The game owns the physics: each frame it sends positions, and moves its guards by the velocities that come
 * back. Start `gumption serve`, then:
 *
 *     cc example.c gumption.c -o example && ./example [PORT]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gumption.h"

enum { GUARDS = 2, TICK_RATE = 30, TIMEOUT_MS = 60000 };

static const char GUARD[] = "kind: guard\n"
                            "body: {speed: 3}\n"
                            "senses: {hearing: {range: 1}}\n"
                            "brain:\n"
                            "  - check: noise_age < 1\n"
                            "  - {move_to: noise_pos, within: 1}\n"
                            "  - do: shout\n"
                            "  - emit: all_clear\n";

#define WORLD "\"world\": \"example-c\""

static gumption_client *server;

static void check(gumption_status status) {
    if (status == GUMPTION_OK) return;
    fprintf(stderr, "%s\n", gumption_message(server));
    gumption_close(server);
    exit(1);
}

static const gumption_value *call(const char *method, const char *params) {
    check(gumption_call(server, method, params, TIMEOUT_MS));
    return gumption_result(server);
}

static void handle(const gumption_value *event, float pos[][2]) {
    const char *type = gumption_text(gumption_get(event, "type"));
    int tick = (int)gumption_number(gumption_get(event, "tick"), 0);
    int guard = (int)gumption_number(gumption_get(event, "entity"), 0);
    if (!strcmp(type, "action_started")) {
        printf("tick %d: guard %d shouts at (%.1f, %.1f)\n", tick, guard, pos[guard][0], pos[guard][1]);
        /* Unlike a call, a send leaves the frame that we are reading alive. */
        gumption_bind_number(server, gumption_number(gumption_get(event, "run"), 0));
        const char *params = "{" WORLD ", \"run\": ?, \"status\": \"success\"}";
        check(gumption_send(server, "action.finish", params, NULL));
    } else if (!strcmp(type, "emitted")) {
        printf("tick %d: guard %d reports %s\n", tick, guard, gumption_text(gumption_get(event, "name")));
    }
}

int main(int argc, char **argv) {
    float pos[GUARDS][2] = {{0, 0}, {12, 3}}, velocity[GUARDS][2] = {{0}};
    server = gumption_new();
    check(gumption_connect(server, NULL, argc > 1 ? atoi(argv[1]) : 0, getenv("GUMPTION_TOKEN"), TIMEOUT_MS));

    call("world.create", "{" WORLD ", \"seed\": 1, \"tick_rate\": 30}");
    gumption_bind_text(server, GUARD);
    call("world.load", "{" WORLD ", \"definition\": {\"text\": ?, \"format\": \"yaml\"}}");
    call("world.external_action", "{" WORLD ", \"key\": \"shout\"}");
    gumption_bind_column(server, "f4", pos, GUARDS, 2);
    call("entities.create", "{" WORLD ", \"kind\": \"guard\", \"ids\": [0, 1], \"columns\": {\"pos\": ?}}");
    call("noise", "{" WORLD ", \"pos\": [5, 0], \"radius\": 20}");

    for (int tick = 0; tick < 3 * TICK_RATE; tick++) {
        gumption_bind_column(server, "f4", pos, GUARDS, 2);
        const gumption_value *frame =
            call("frame", "{" WORLD ", \"update\": [{\"ids\": [0, 1], \"columns\": {\"pos\": ?}}],"
                          " \"read\": [{\"ids\": [0, 1], \"columns\": [\"velocity\"]}]}");
        const gumption_value *columns = gumption_get(gumption_at(gumption_get(frame, "read"), 0), "columns");
        gumption_floats(gumption_get(columns, "velocity"), (float *)velocity, GUARDS * 2);
        for (int guard = 0; guard < GUARDS; guard++) {
            pos[guard][0] += velocity[guard][0] / TICK_RATE;
            pos[guard][1] += velocity[guard][1] / TICK_RATE;
        }

        const gumption_value *events = gumption_get(frame, "events");
        for (size_t i = 0; i < gumption_count(events); i++) handle(gumption_at(events, i), pos);

        gumption_status status; /* of what `handle` sent */
        while ((status = gumption_poll(server, 0, NULL)) != GUMPTION_TIMEOUT) check(status);
    }

    call("world.delete", "{" WORLD "}");
    gumption_close(server);
    return 0;
}

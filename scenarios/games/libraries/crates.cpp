// Players roll balls into crates, with the system's Box2D. The library can't save a world, so this
// is a lockstep game. `--set fault=order` replaces broken crates in the order of their addresses.
// Built with ROLLBACK, it saves each body's motion, which is less than all of Box2D's state.
#include <retick/adapter.h>

#include <box2d/box2d.h>
#include <cstring>
#include <memory>
#include <set>

namespace {

constexpr int PLAYERS = 2;
constexpr int CRATES = 4;
[[maybe_unused]] constexpr int SWEEP_TICKS = 30;

struct Crate {
    int number;
    b2Body *body;
};

struct ByNumber {
    bool uses_addresses;
    bool operator()(const Crate *a, const Crate *b) const {
        return uses_addresses ? std::less<>()(a, b) : a->number < b->number;
    }
};

struct Yard : b2ContactListener {
    b2World world{{0, -10}};
    b2Body *balls[PLAYERS] = {};
    std::unique_ptr<Crate> crates[CRATES];
    std::set<Crate *, ByNumber> broken; // a body can't be destroyed during a step
    int ticks = 0;

    explicit Yard(bool has_fault) : broken(ByNumber{has_fault}) {
        const b2Vec2 walls[] = {{-4, 0}, {-4, 20}, {4, 20}, {4, 0}};
        b2ChainShape chain;
        chain.CreateLoop(walls, 4);
        b2BodyDef still;
        world.CreateBody(&still)->CreateFixture(&chain, 0);
        world.SetContactListener(this);
        b2CircleShape ball;
        ball.m_radius = 0.5F;
        for (int p = 0; p < PLAYERS; p++) {
            balls[p] = add_body(ball, {p == 0 ? -3.0F : 3.0F, 0.5F});
        }
        for (int i = 0; i < CRATES; i++) {
            crates[i] = std::make_unique<Crate>(Crate{i, nullptr});
            drop(*crates[i], i);
        }
    }

    b2Body *add_body(const b2Shape &shape, b2Vec2 position) {
        b2BodyDef moving;
        moving.type = b2_dynamicBody;
        moving.position = position;
        b2Body *body = world.CreateBody(&moving);
        body->CreateFixture(&shape, 1);
        return body;
    }

    void drop(Crate &crate, int place) {
        b2PolygonShape box;
        box.SetAsBox(0.5F, 0.5F);
        crate.body = add_body(box, {1.2F * static_cast<float>(place) - 1.8F, 0.5F});
    }

    void BeginContact(b2Contact *contact) override {
        const b2Body *a = contact->GetFixtureA()->GetBody();
        const b2Body *b = contact->GetFixtureB()->GetBody();
        for (auto &crate : crates) {
            for (const b2Body *ball : balls) {
                if ((a == ball && b == crate->body) || (b == ball && a == crate->body)) {
                    broken.insert(crate.get());
                }
            }
        }
    }

    void replace_broken() {
        int place = 0;
        for (Crate *crate : broken) {
            world.DestroyBody(crate->body);
            drop(*crate, 3 * place++ % CRATES);
        }
        broken.clear();
    }
};

void *create(const rtk_setup *setup) {
    return new Yard(std::strcmp(rtk_host_option(setup->host, "fault", ""), "order") == 0);
}

void destroy(void *yard) {
    delete static_cast<Yard *>(yard);
}

void advance(void *instance, const void *inputs, uint64_t) {
    auto &yard = *static_cast<Yard *>(instance);
    for (int p = 0; p < PLAYERS; p++) {
        float push = (static_cast<const uint8_t *>(inputs)[p] & 1) != 0 ? 30 : 10;
        yard.balls[p]->ApplyForceToCenter({p == 0 ? push : -push, 0}, true);
    }
    yard.world.Step(1.0F / 60, 6, 2);
#ifndef ROLLBACK
    if (++yard.ticks % SWEEP_TICKS == 0) {
        yard.replace_broken();
    }
#endif
}

#ifdef ROLLBACK
struct Motion {
    b2Vec2 position, velocity;
    float angle, spin;
};

struct Motions {
    Motion bodies[PLAYERS + CRATES];
};

b2Body &body_of(void *instance, int index) {
    auto &yard = *static_cast<Yard *>(instance);
    return index < PLAYERS ? *yard.balls[index] : *yard.crates[index - PLAYERS]->body;
}

size_t save(void *yard, void *buffer, size_t capacity) {
    Motions saved;
    for (int i = 0; i < PLAYERS + CRATES; i++) {
        const b2Body &body = body_of(yard, i);
        saved.bodies[i] = {body.GetPosition(), body.GetLinearVelocity(), body.GetAngle(),
                           body.GetAngularVelocity()};
    }
    if (sizeof saved <= capacity) {
        std::memcpy(buffer, &saved, sizeof saved);
    }
    return sizeof saved;
}

bool load(void *yard, const void *buffer, size_t size) {
    Motions saved;
    if (size != sizeof saved) {
        return false;
    }
    std::memcpy(static_cast<void *>(&saved), buffer, size);
    for (int i = 0; i < PLAYERS + CRATES; i++) {
        b2Body &body = body_of(yard, i);
        body.SetTransform(saved.bodies[i].position, saved.bodies[i].angle);
        body.SetLinearVelocity(saved.bodies[i].velocity);
        body.SetAngularVelocity(saved.bodies[i].spin);
    }
    return true;
}
#endif

} // namespace

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = [] {
        rtk_adapter made{};
        made.struct_size = sizeof made;
        made.name = "crates";
        made.max_players = PLAYERS;
        made.input_size = 1;
        made.create = create;
        made.destroy = destroy;
        made.advance = advance;
#ifdef ROLLBACK
        made.save = save;
        made.load = load;
        made.state_type = "Motions";
#endif
        return made;
    }();
    return &adapter;
}

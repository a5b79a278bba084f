// DetourCrowd playing one crowd-quality scene, on a mesh that Recast builds from the scene's floor.
#include <DetourCrowd.h>
#include <DetourNavMeshBuilder.h>
#include <Recast.h>

#include <cmath>
#include <memory>
#include <vector>

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// The mesh keeps one radius from every wall.
static bool build(dtNavMesh& mesh, const bool* floor, int width, int height, float radius) {
    const int perUnit = 10, columns = width * perUnit, rows = height * perUnit, headroom = 20, climb = 1;
    const float cell = 1.0f / perUnit, least[] = {0, -cell, 0}, most[] = {float(width), 4, float(height)};
    rcContext context(false);
    Owned<rcHeightfield> solid(rcAllocHeightfield(), rcFreeHeightField);
    Owned<rcCompactHeightfield> open(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
    Owned<rcContourSet> contours(rcAllocContourSet(), rcFreeContourSet);
    Owned<rcPolyMesh> polygons(rcAllocPolyMesh(), rcFreePolyMesh);
    if (!rcCreateHeightfield(&context, *solid, columns, rows, least, most, cell, cell)) return false;
    for (int z = 0; z < rows; ++z)
        for (int x = 0; x < columns; ++x)
            if (floor[z / perUnit * width + x / perUnit] && !rcAddSpan(&context, *solid, x, z, 0, 1, RC_WALKABLE_AREA, 1))
                return false;
    if (!rcBuildCompactHeightfield(&context, headroom, climb, *solid, *open) ||
        !rcErodeWalkableArea(&context, std::lround(radius * perUnit), *open) ||
        !rcBuildDistanceField(&context, *open) || !rcBuildRegions(&context, *open, 0, 64, 400) ||
        !rcBuildContours(&context, *open, 1.3f, 12 * perUnit, *contours) ||
        !rcBuildPolyMesh(&context, *contours, DT_VERTS_PER_POLYGON, *polygons))
        return false;

    const std::vector<unsigned short> flags(polygons->npolys, 1);
    dtNavMeshCreateParams tile{};
    tile.verts = polygons->verts, tile.vertCount = polygons->nverts, tile.nvp = polygons->nvp;
    tile.polys = polygons->polys, tile.polyCount = polygons->npolys;
    tile.polyFlags = flags.data(), tile.polyAreas = polygons->areas;
    rcVcopy(tile.bmin, polygons->bmin), rcVcopy(tile.bmax, polygons->bmax);
    tile.cs = tile.ch = cell;
    tile.walkableHeight = headroom * cell, tile.walkableRadius = radius, tile.walkableClimb = climb * cell;
    unsigned char* data = nullptr;
    int size = 0;
    return dtCreateNavMeshData(&tile, &data, &size) && dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA));
}

// Reads the starts from the first row of `trace` and fills the rest. Returns null, or what went wrong.
extern "C" const char* play(const bool* floor, int width, int height, int count, const double* goals, int ticks,
                            double* trace, float radius, float speed, float acceleration, float sight,
                            float separation, float dt) {
    dtNavMesh mesh;
    dtCrowd crowd;
    if (!build(mesh, floor, width, height, radius) || !crowd.init(count, radius, &mesh))
        return "the mesh could not be built";

    // Adaptive sampling at high quality: 3 rings of 7 directions, refined 3 times.
    dtObstacleAvoidanceParams sampling = *crowd.getObstacleAvoidanceParams(0);
    sampling.velBias = 0.5f, sampling.adaptiveDivs = 7, sampling.adaptiveRings = 3, sampling.adaptiveDepth = 3;
    crowd.setObstacleAvoidanceParams(0, &sampling);

    dtCrowdAgentParams agent{};
    agent.radius = radius, agent.height = 2, agent.maxSpeed = speed, agent.maxAcceleration = acceleration;
    agent.collisionQueryRange = sight, agent.pathOptimizationRange = 30 * radius;
    agent.separationWeight = separation;
    agent.updateFlags = DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OBSTACLE_AVOIDANCE | DT_CROWD_OPTIMIZE_VIS |
                        DT_CROWD_OPTIMIZE_TOPO | (separation > 0 ? DT_CROWD_SEPARATION : 0);
    for (int i = 0; i < count; ++i) {
        const float start[] = {float(trace[2 * i]), 0, float(trace[2 * i + 1])};
        const float goal[] = {float(goals[2 * i]), 0, float(goals[2 * i + 1])};
        dtPolyRef polygon = 0;
        float target[3];
        crowd.getNavMeshQuery()->findNearestPoly(goal, crowd.getQueryExtents(), crowd.getFilter(0), &polygon, target);
        if (crowd.addAgent(start, &agent) != i || crowd.getAgent(i)->state != DT_CROWDAGENT_STATE_WALKING)
            return "a start is off the mesh";
        if (!crowd.requestMoveTarget(i, polygon, target)) return "a goal is off the mesh";
    }

    double* next = trace + 2 * count;
    for (int tick = 0; tick < ticks; ++tick) {
        crowd.update(dt, nullptr);
        for (int i = 0; i < count; ++i) {
            *next++ = crowd.getAgent(i)->npos[0];
            *next++ = crowd.getAgent(i)->npos[2];
        }
    }
    return nullptr;
}

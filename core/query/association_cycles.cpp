// Retain cycles that pass through an association. Edges are strong ivars, retained or copied
// associations, and the strong captures of blocks; collections and Swift fields are opaque.
#include <algorithm>
#include <deque>

#include "analysis/ivars.h"
#include "query/assoc.h"

namespace objcscope {
namespace {

constexpr size_t kMaxObjects = size_t{1} << 21;

struct Link {
  size_t to;
  const Ivar* ivar;
  std::optional<ObjcAssociation> association;
};

struct Node {
  Receiver object;
  std::vector<Link> links;
  size_t component = SIZE_MAX;
};

class Graph {
 public:
  Graph(Inspector& inspector, const std::vector<ObjectAssociationMap>& maps)
      : inspector_(inspector) {
    AssociationsHashMap table(inspector);
    for (const ObjectAssociationMap& map : maps) node(map.object);
    // Breadth first, so that each generation of objects is read together.
    for (size_t start = 0, end = 0; start < nodes.size(); start = end) {
      end = nodes.size();
      std::vector<std::pair<size_t, Link>> found;
      std::vector<Memory::Range> targets;
      for (size_t i = start; i < end; ++i) {
        inspector.report.step("following references", i, nodes.size());
        inspector.report.attempt("an object's references", [&] {
          each_reference(nodes[i].object, table, [&](uint64_t target, Link link) {
            if (target == 0 || inspector.tagged().is_tagged(target)) return;
            found.emplace_back(i, link);
            targets.push_back({target, 64});
          });
        });
      }
      inspector.memory.prefetch(targets);
      for (size_t i = 0; i < found.size(); ++i) {
        auto& [from, link] = found[i];
        link.to = node(targets[i].address);
        if (link.to != SIZE_MAX) nodes[from].links.push_back(link);
      }
    }
  }

  std::vector<Node> nodes;

 private:
  // Classes and constants never die, so only instances can leak.
  size_t node(uint64_t address) {
    const auto [known, added] = indices_.try_emplace(address, SIZE_MAX);
    if (!added) return known->second;
    if (nodes.size() == kMaxObjects) {
      inspector_.report.warn(ErrorKind::caution, "the search for cycles stopped at " +
                                                     std::to_string(kMaxObjects) + " objects");
    } else if (Receiver object = identify(inspector_, address);
               object.kind == ReceiverKind::instance) {
      known->second = nodes.size();
      nodes.push_back({std::move(object)});
    }
    return known->second;
  }

  template <class Visit>
  void each_reference(const Receiver& object, AssociationsHashMap& table, Visit visit) {
    const uint64_t address = inspector_.strip(object.value);
    if (const auto map = table.find(object.value)) {
      for (const ObjcAssociation& each : map->associations) {
        if (each.is_strong()) visit(each.value, {0, nullptr, each});
      }
    }
    if (is_block(object)) {
      for (const uint64_t at : block_strong_captures(inspector_, address))
        visit(inspector_.memory.u64(at), {});
    }
    const auto [ivars, added] = strong_ivars_.try_emplace(object.cls);
    if (added) {
      ivars->second = all_ivars(inspector_, *object.cls);
      std::erase_if(ivars->second,
                    [](const Ivar& ivar) { return ivar.ownership != Ownership::strong; });
    }
    for (const Ivar& ivar : ivars->second)
      visit(inspector_.memory.u64(address + ivar.offset), {0, &ivar});
  }

  Inspector& inspector_;
  std::unordered_map<uint64_t, size_t> indices_;
  std::unordered_map<const Class*, std::vector<Ivar>> strong_ivars_;
};

// Tarjan's strongly connected components, without recursion: a linked list can be any length.
void find_components(std::vector<Node>& nodes) {
  std::vector<size_t> order(nodes.size());
  std::vector<size_t> low(nodes.size());
  std::vector<size_t> open;
  std::vector<std::pair<size_t, size_t>> path;
  size_t counter = 0;
  const auto enter = [&](size_t node) {
    order[node] = low[node] = ++counter;
    open.push_back(node);
    path.emplace_back(node, 0);
  };
  for (size_t root = 0; root < nodes.size(); ++root) {
    if (order[root] == 0) enter(root);
    while (!path.empty()) {
      const size_t node = path.back().first;
      if (path.back().second < nodes[node].links.size()) {
        const size_t next = nodes[node].links[path.back().second++].to;
        if (order[next] == 0) {
          enter(next);
        } else if (nodes[next].component == SIZE_MAX) {
          low[node] = std::min(low[node], order[next]);
        }
        continue;
      }
      path.pop_back();
      if (!path.empty()) low[path.back().first] = std::min(low[path.back().first], low[node]);
      while (low[node] == order[node] && nodes[node].component == SIZE_MAX) {
        nodes[open.back()].component = node;
        open.pop_back();
      }
    }
  }
}

Edge edge_for(Inspector& inspector, const Receiver& holder, const Receiver& held,
              const Link& link) {
  Edge edge{holder.value, holder.name, held.value, held.name, "capture"};
  if (link.ivar != nullptr) {
    edge.kind = "ivar";
    edge.ivar = link.ivar->name;
  } else if (link.association) {
    edge.kind = "association";
    edge.key_info = describe(inspector, link.association->key);
    edge.policy_name = link.association->policy_name();
  }
  return edge;
}

std::vector<Edge> shortest_cycle(Inspector& inspector, const std::vector<Node>& nodes, size_t start,
                                 const Link& first) {
  std::unordered_map<size_t, std::pair<size_t, const Link*>> reached_by{
      {first.to, {start, &first}}};
  for (std::deque<size_t> queue{first.to}; !reached_by.contains(start); queue.pop_front()) {
    for (const Link& link : nodes[queue.front()].links) {
      if (nodes[link.to].component == nodes[start].component &&
          reached_by.try_emplace(link.to, queue.front(), &link).second) {
        queue.push_back(link.to);
      }
    }
  }
  std::vector<Edge> cycle;
  for (size_t node = start; cycle.empty() || node != start; node = reached_by[node].first) {
    const auto [from, link] = reached_by[node];
    cycle.push_back(edge_for(inspector, nodes[from].object, nodes[node].object, *link));
  }
  std::ranges::reverse(cycle);
  return cycle;
}

}  // namespace

std::vector<std::vector<Edge>> association_cycles(Inspector& inspector,
                                                  const std::vector<ObjectAssociationMap>& maps) {
  std::vector<std::vector<Edge>> cycles;
  if (maps.empty()) return cycles;
  Graph graph(inspector, maps);
  find_components(graph.nodes);
  std::unordered_set<size_t> reported;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    for (const Link& link : node.links) {
      if (link.association && graph.nodes[link.to].component == node.component &&
          reported.insert(node.component).second) {
        cycles.push_back(shortest_cycle(inspector, graph.nodes, i, link));
      }
    }
  }
  return cycles;
}

}  // namespace objcscope
